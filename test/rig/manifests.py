"""Builds Kubernetes objects."""

GROUPS = {
    **dict.fromkeys(["Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"], "apps/"),
    **dict.fromkeys(["Job", "CronJob"], "batch/"),
    "RuntimeClass": "node.k8s.io/",
    "NodePool": "karpenter.sh/",
}


def container(name="app", **requests):
    return {"name": name, "image": "example/app", "resources": {"requests": requests}}


def manifest(kind, name="a", metadata=None, **members):
    head = {"apiVersion": f"{GROUPS.get(kind, '')}v1", "kind": kind}
    return {**head, "metadata": {"name": name, **(metadata or {})}, **members}


def pod_spec(**spec):
    return {"containers": [container(cpu="1")], **spec}


def workload(kind, name="a", pod=None, metadata=None, **spec):
    return manifest(kind, name, metadata, spec={"template": {"spec": pod or pod_spec()}, **spec})


def requirement(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def node_pool(name, labels=None, **spec):
    template = {"metadata": {"labels": labels}, "spec": spec}
    return manifest("NodePool", name, spec={"template": template})

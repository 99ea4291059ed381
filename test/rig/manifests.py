"""Builds Kubernetes objects."""

from typing import Any

Object = dict[str, Any]

GROUPS = {
    **dict.fromkeys(["Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"], "apps/"),
    **dict.fromkeys(["Job", "CronJob"], "batch/"),
    "RuntimeClass": "node.k8s.io/",
    "NodePool": "karpenter.sh/",
    "EC2NodeClass": "karpenter.k8s.aws/",
    "AKSNodeClass": "karpenter.azure.com/",
    "HorizontalPodAutoscaler": "autoscaling/",
    "ScaledObject": "keda.sh/",
}


def container(name: str = "app", **requests: Any) -> Object:
    return {"name": name, "image": "example/app", "resources": {"requests": requests}}


def manifest(kind: str, name: str = "a", metadata: Any = None, **members: Any) -> Object:
    head = {"apiVersion": f"{GROUPS.get(kind, '')}v1", "kind": kind}
    return {**head, "metadata": {"name": name, **(metadata or {})}, **members}


def pod_spec(**spec: Any) -> Object:
    return {"containers": [container(cpu="1")], **spec}


def workload(
    kind: str, name: str = "a", pod: Any = None, metadata: Any = None, **spec: Any
) -> Object:
    return manifest(kind, name, metadata, spec={"template": {"spec": pod or pod_spec()}, **spec})


def requirement(key: str, operator: str, *values: str) -> Object:
    return {"key": key, "operator": operator, "values": list(values)}


def node_pool(name: str, labels: Any = None, **spec: Any) -> Object:
    nodes = {"metadata": {"labels": labels}, "spec": spec}
    return manifest("NodePool", name, spec={"template": nodes})


def affinity(*alternatives: list[Object]) -> Object:
    """Members of a pod's spec. Each term is a list of requirements."""
    terms = {"nodeSelectorTerms": [{"matchExpressions": term} for term in alternatives]}
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


def daemon_set(name: str, requests: Object, **spec: Any) -> Object:
    return workload("DaemonSet", name, {"containers": [container(**requests)], **spec})


def custom(
    group: str, kind: str, spec: Object, name: str = "a", metadata: Any = None, **members: Any
) -> Object:
    return {**manifest(kind, name, metadata, spec=spec, **members), "apiVersion": f"{group}/v1"}


def template(cpu: Any) -> Object:
    return {"spec": {"containers": [container(cpu=cpu)]}}


def autoscaler(
    least: Any, most: Any, target: str = "a", kind: str = "Deployment", api_version: str = "apps/v1"
) -> Object:
    reference = {"apiVersion": api_version, "kind": kind, "name": target}
    spec = {"scaleTargetRef": reference, "minReplicas": least, "maxReplicas": most}
    return manifest("HorizontalPodAutoscaler", target, spec=spec)

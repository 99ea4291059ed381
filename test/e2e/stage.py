"""A cluster that can run a Deployment and a Job: the real scheduler and controllers, two nodes
that exist only as objects, and a stand-in for their kubelet."""

import json

from farm import Namespace, until
from kubelet import Kubelet
from process import Process
from shipped import SYSTEM, tool

CONTROLLERS = (
    "deployment,replicaset,job,disruption,garbagecollector,namespace,clusterrole-aggregation"
)
TYPE_CHECKER = "validatingadmissionpolicy-status-controller"


class Stage:
    def __init__(self, api, folder):
        self.api, self.folder = api, folder
        self.system = Namespace(api, SYSTEM)
        self.kubelet = Kubelet(api, folder)
        self.processes = []

    def __enter__(self):
        for name in ("node-a", "node-b"):
            self.add_node(name)
        self.start("kube-controller-manager", f"--controllers={CONTROLLERS},{TYPE_CHECKER}")
        self.start("kube-scheduler")
        self.kubelet.start()
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
        self.kubelet.close()

    def start(self, program, *flags):
        line = self.api.component(program, "--kube-api-qps=500", *flags)
        self.processes.append(Process(line, self.folder / f"{program}.log"))

    def add_node(self, name):
        labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
        room = {"cpu": "64", "memory": "256Gi", "pods": "110"}
        node = {"metadata": {"name": name, "labels": labels}, "status": {"capacity": room}}
        self.api.create("/api/v1/nodes", node)
        self.api.merge(f"/api/v1/nodes/{name}", {"spec": {"taints": None}})

    def kubectl(self, *arguments, **options):
        return tool("kubectl", *arguments, api=self.api, **options)

    def helm(self, *arguments, **options):
        return tool("helm", "-n", SYSTEM, *arguments, api=self.api, **options)

    def namespace(self, name, annotations=None):
        metadata = {"name": name, "annotations": annotations}
        self.api.create("/api/v1/namespaces", {"metadata": metadata})
        return Namespace(self.api, name)

    def taints(self, node):
        found = self.api.get(f"/api/v1/nodes/{node}")["spec"].get("taints", [])
        return {taint["key"]: taint["value"] for taint in found}

    def await_rollout(self, namespace=SYSTEM):
        self.kubectl("-n", namespace, "rollout", "status", "deploy/holdfast", "--timeout=90s")
        until(lambda: len(self.kubelet.running()), 2)

    def traces(self):
        """Every object of any kind that mentions holdfast. Events expire by themselves."""
        kinds = self.kubectl("api-resources", "--verbs=list,delete", "-oname").stdout.split()
        kinds = ",".join(kind for kind in kinds if not kind.startswith("events"))
        objects = json.loads(self.kubectl("get", kinds, "-A", "-ojson").stdout)["items"]
        return {
            f"{each['kind']}/{each['metadata']['name']}"
            for each in objects
            if "holdfast" in json.dumps(each["metadata"])
        }

    def refusals(self):
        """What the server has forbidden holdfast, by its audit log."""
        events = self.api.audit()
        assert events
        return [e["requestURI"] for e in events if e["responseStatus"]["code"] in (401, 403)]

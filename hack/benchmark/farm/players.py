"""Plays what the cluster lacks: the CI system, the kubelets and the pod garbage collector."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timezone
from functools import partial
from typing import Any

from api_client import ApiError
from control_plane import ControlPlane

from . import karpenter
from .load import Build
from .loop import Loop
from .record import Record, read_node

NAMESPACE = "builds"
PODS, NODES = f"/api/v1/namespaces/{NAMESPACE}/pods", "/api/v1/nodes"


def timestamp() -> str:
    return datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def conditions(*kinds: str) -> list[dict[str, str]]:
    return [{"type": kind, "status": "True", "lastTransitionTime": timestamp()} for kind in kinds]


@contextmanager
def unless_gone() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status != 404:
            raise


class Players:
    def __init__(self, api: ControlPlane, loop: Loop, record: Record, builds: list[Build]) -> None:
        self.api, self.loop, self.record = api, loop, record
        self.builds = {f"build-{number}": build for number, build in enumerate(builds)}
        for name, build in self.builds.items():
            loop.at(build.arrives, partial(self.submit, name))
            # These end on time however long they wait, so a slow start leaves no backlog.
            if build.arrives < 0:
                loop.at(build.arrives + build.lasts, partial(self.end, name, False))

    def submit(self, name: str) -> None:
        resources = {"requests": karpenter.BUILD_REQUESTS}
        container = {"name": "build", "image": "example.com/build", "resources": resources}
        spec = {"restartPolicy": "Never", "containers": [container]}
        self.record.build_arrived(name)
        self.api.create(PODS, {"metadata": {"name": name}, "spec": spec})

    def start(self, name: str, node: str) -> None:
        self.record.build_started(name, node)
        self.loop.at(self.loop.clock() + self.builds[name].lasts, partial(self.end, name, False))
        ready = conditions("PodScheduled", "Initialized", "ContainersReady", "Ready")
        status = {"phase": "Running", "startTime": timestamp(), "conditions": ready}
        with unless_gone():
            self.api.merge(f"{PODS}/{name}/status", {"status": status})

    def end(self, name: str, killed: bool) -> None:
        if name in self.record.running or name in self.record.pending:
            self.record.build_ended(name, killed)
            with unless_gone():
                self.api.delete(f"{PODS}/{name}")

    def pod_event(self, kind: str, pod: Any) -> None:
        assert kind != "ERROR", pod
        name, node = pod["metadata"]["name"], pod["spec"].get("nodeName")
        if node and name in self.record.pending:
            self.start(name, node)
        if kind == "DELETED" or "deletionTimestamp" in pod["metadata"]:
            self.end(name, killed=True)

    def node_event(self, kind: str, node: Any) -> None:
        assert kind != "ERROR", node
        name = node["metadata"]["name"]
        if kind == "DELETED":
            for build in self.record.builds_on(name):
                self.end(build, killed=True)
            self.record.node_gone(name)
            return
        self.record.node_changed(name, read_node(node))
        if kind == "ADDED":
            status = {"capacity": node["status"]["allocatable"], "conditions": conditions("Ready")}
            with unless_gone():
                self.api.merge(f"{NODES}/{name}/status", {"status": status})

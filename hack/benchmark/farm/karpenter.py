"""Karpenter with its kwok provider, which launches a node by creating the Node object."""

from pathlib import Path
from typing import Any

from api_client import CRDS
from checkout import objects_in
from control_plane import ControlPlane
from process import Process
from waiting import until

POOLS, POOL = "/apis/karpenter.sh/v1/nodepools", "builds"

# The pool's template has this label, so a new value makes every node drift.
IMAGE, OLD, NEW = "example.com/image", "old", "new"

# One size of node. It has 3.9 cores to give, which is room for three builds.
REQUIREMENTS = {
    "node.kubernetes.io/instance-type": "c-4x-amd64-linux",
    "karpenter.sh/capacity-type": "on-demand",
}
BUILD_REQUESTS = {"cpu": "1200m", "memory": "2Gi"}
BOOT_TIME = "2s"


def has_condition(item: Any, kind: str) -> bool:
    conditions = item.get("status", {}).get("conditions") or []
    return any(each["type"] == kind and each["status"] == "True" for each in conditions)


def install_crds(api: ControlPlane, files: list[str]) -> None:
    for file in files:
        for crd in objects_in(Path(file).read_text()):
            api.create(CRDS, crd)
            path = f"{CRDS}/{crd['metadata']['name']}"
            until(lambda: has_condition(api.get(path), "Established"), patience=api.patience)


def start(api: ControlPlane, executable: str, log: Path) -> Process:
    flags = ["--disable-leader-election", "--log-output-paths=stderr", "--log-level=debug"]
    return Process([executable, *flags], log, {"KUBECONFIG": str(api.kubeconfig)})


def add_pool(api: ControlPlane, consolidate_after: str, budget: str) -> None:
    node_class = {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": POOL}
    api.create(
        "/apis/karpenter.kwok.sh/v1alpha1/kwoknodeclasses",
        {
            "apiVersion": "karpenter.kwok.sh/v1alpha1",
            "kind": "KWOKNodeClass",
            "metadata": {"name": POOL},
            "spec": {"nodeRegistrationDelay": BOOT_TIME},
        },
    )
    requirements = [{"key": k, "operator": "In", "values": [v]} for k, v in REQUIREMENTS.items()]
    template = {
        "metadata": {"labels": {IMAGE: OLD}},
        "spec": {"nodeClassRef": node_class, "requirements": requirements},
    }
    disruption = {
        "consolidationPolicy": "WhenEmptyOrUnderutilized",
        "consolidateAfter": consolidate_after,
        "budgets": [{"nodes": budget}],
    }
    api.create(
        POOLS,
        {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            "metadata": {"name": POOL},
            "spec": {"template": template, "disruption": disruption},
        },
    )


def pool_is_ready(api: ControlPlane) -> bool:
    return has_condition(api.get(f"{POOLS}/{POOL}"), "Ready")


def change_pool(api: ControlPlane) -> None:
    api.merge(f"{POOLS}/{POOL}", {"spec": {"template": {"metadata": {"labels": {IMAGE: NEW}}}}})

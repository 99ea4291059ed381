"""CRDs for the tests."""

from contextlib import contextmanager

from farm import in_seconds
from waiting import until

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


@contextmanager
def crd(api, group, kind):
    """Installs a cluster-scoped v1 resource that takes any content. Gives its collection's path."""
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    names = {"kind": kind, "plural": plural}
    spec = {"group": group, "scope": "Cluster", "names": names, "versions": [version]}
    api.create(CRDS, {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    path = f"/apis/{group}/v1/{plural}"
    try:
        until(lambda: api.get(path) is not None)
        yield path
    finally:
        api.delete(f"{CRDS}/{plural}.{group}")
        until(lambda: api.get(f"{CRDS}/{plural}.{group}"), None)


def set_drifted(api, claims, node, seconds_ago):
    """Creates the node's NodeClaim in the collection `claims`."""
    drifted = {"type": "Drifted", "status": "True", "lastTransitionTime": in_seconds(-seconds_ago)}
    claim = {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": {"name": node}}
    api.create(claims, {**claim, "status": {"nodeName": node, "conditions": [drifted]}})

"""CRDs for the tests."""

from contextlib import contextmanager

from api_client import CRDS
from checkout import MANIFESTS, objects_in
from farm import in_seconds
from waiting import until


@contextmanager
def installed(api, definition):
    """Gives the path of the collection that a cluster-scoped v1 CRD defines."""
    group, plural = definition["spec"]["group"], definition["spec"]["names"]["plural"]
    path = f"/apis/{group}/v1/{plural}"
    api.create(CRDS, definition)
    try:
        until(lambda: api.get(path) is not None)
        yield path
    finally:
        api.delete(f"{CRDS}/{plural}.{group}")
        until(lambda: api.get(f"{CRDS}/{plural}.{group}"), None)


def hold_policy_crd(api):
    """Installs the shipped CRD, for a `with` statement."""
    (definition,) = objects_in((MANIFESTS / "chart/files/hold-policy-crd.yaml").read_text())
    return installed(api, definition)


def stand_in(group, kind, plural=None, version="v1", scope="Cluster"):
    """A CRD that takes any content."""
    plural = plural or f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
    names = {"kind": kind, "plural": plural}
    spec = {"group": group, "scope": scope, "names": names, "versions": versions}
    return {"metadata": {"name": f"{plural}.{group}"}, "spec": spec}


def crd(api, group, kind, plural=None):
    """Installs a cluster-scoped v1 resource that takes any content, for a `with` statement."""
    return installed(api, stand_in(group, kind, plural))


def set_drifted(api, claims, node, seconds_ago):
    """Creates the node's NodeClaim in the collection `claims`."""
    drifted = {"type": "Drifted", "status": "True", "lastTransitionTime": in_seconds(-seconds_ago)}
    claim = {"apiVersion": "karpenter.sh/v1", "kind": "NodeClaim", "metadata": {"name": node}}
    api.create(claims, {**claim, "status": {"nodeName": node, "conditions": [drifted]}})

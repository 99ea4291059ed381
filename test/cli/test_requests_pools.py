"""`holdfast requests`: which node pools a DaemonSet runs on."""

import pytest
from estimates import estimate
from manifests import manifest, node_pool, pod_spec, requirement, workload


def needs(*terms):
    terms = {"nodeSelectorTerms": [{"matchExpressions": [term]} for term in terms]}
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}}


TAINT = {"key": "gpu", "value": "yes", "effect": "NoSchedule"}
POOLS = [
    node_pool("plain", startupTaints=[TAINT], taints=[{**TAINT, "effect": "PreferNoSchedule"}]),
    node_pool("arm", {"team": "ci"}, requirements=[requirement("kubernetes.io/arch", "In", "arm")]),
    node_pool("gpu", taints=[TAINT], requirements=[requirement("cards", "Gte", "4")]),
    manifest(
        "RuntimeClass",
        "box",
        overhead={"podFixed": {"cpu": "1"}},
        scheduling={"nodeSelector": {"cards": "8"}, "tolerations": [TAINT]},
    ),
]
ANY_TAINT = {"tolerations": [{"operator": "Exists"}]}


@pytest.mark.parametrize(
    "spec, pools",
    [
        ({}, "arm plain"),
        (ANY_TAINT, "arm gpu plain"),
        ({"tolerations": [{**TAINT, "value": "no"}]}, "arm plain"),
        ({"tolerations": [{**TAINT, "effect": "NoExecute"}]}, "arm plain"),
        ({"nodeSelector": {"team": "ci"}}, "arm"),
        ({"nodeSelector": {"kubernetes.io/os": "linux"}}, "arm plain"),
        ({"nodeSelector": {"beta.kubernetes.io/arch": "amd64"}}, "plain"),
        ({"nodeSelector": {"karpenter.sh/nodepool": "plain"}}, "plain"),
        ({"nodeSelector": {"kubernetes.io/hostname": "old-node"}}, ""),
        (needs(requirement("team", "NotIn", "ci")), "plain"),
        (needs(requirement("team", "DoesNotExist")), "plain"),
        (needs(requirement("other", "Exists")), ""),
        (needs(requirement("other", "Exists"), requirement("team", "Exists")), "arm"),
        (needs(requirement("topology.kubernetes.io/zone", "DoesNotExist")), ""),
        ({**ANY_TAINT, **needs(requirement("cards", "Lt", "5"))}, "gpu"),
        ({**ANY_TAINT, **needs(requirement("cards", "Lt", "4"))}, ""),
        ({"runtimeClassName": "box"}, "gpu"),
    ],
)
def test_where_a_daemon_set_lands(spec, pools):
    daemons = [workload("DaemonSet", name, pod_spec(**spec)) for name in "ba"]
    result = estimate([*daemons, *POOLS])["nodePools"]
    taken = {
        "daemonSets": ["default/a", "default/b"],
        "requests": {"cpu": "4" if "runtimeClassName" in spec else "2"},
    }
    assert result == {
        name: taken if name in pools else {"daemonSets": [], "requests": {}}
        for name in ["arm", "gpu", "plain"]
    }

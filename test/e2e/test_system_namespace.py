"""Which holdfast-cluster the commands believe."""

import json

import pytest
from farm import KEY, ON, in_seconds, run_holdfast
from node_objects import add_node, on

EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"
OURS = {"app.kubernetes.io/managed-by": "holdfast"}


def run(farm, *arguments):
    result = run_holdfast(*arguments, "--kubeconfig", farm.api.kubeconfig)
    assert result.returncode == 0, result.stderr
    return result


@pytest.fixture
def ci(farm):
    """Its pod is protected only under the controller's --autoscaler, which is not the default."""
    made = farm.namespace()
    made.add_pod("build", {EVICT: "false"}, on(add_node(farm, "a")))
    farm.once("--autoscaler=cluster-autoscaler")
    return made


def ask(farm, ci, *flags):
    """Whether explain, preview and nodes see the pod as protected, and what each says on stderr."""
    lines = [["explain", "build", "-n", ci.name], ["preview", ci.name], ["nodes"]]
    results = [run(farm, *line, *flags, "-ojson") for line in lines]
    explained, previewed, nodes = (json.loads(result.stdout) for result in results)
    protected = [explained["protected"], previewed["protected"]["pods"] == 1, bool(nodes["nodes"])]
    return protected, [result.stderr for result in results]


def forge(farm, namespace, heartbeat):
    """A holdfast-cluster with other settings, and a status beside it that agrees."""
    report = farm.cluster_status()
    report["config"]["autoscalers"] = ["descheduler"]
    data = {"heartbeat": heartbeat, "status.json": json.dumps(report)}
    for name in "holdfast-cluster", "holdfast-status":
        body = {"metadata": {"name": name, "labels": OURS}, "data": data}
        farm.api.create(f"{namespace.path}/configmaps", body)


def set_heartbeat(farm, value):
    path = f"{farm.system.path}/configmaps/holdfast-cluster"
    farm.api.merge(path, {"data": {"heartbeat": value}})


def test_a_foreign_one_gives_no_settings(farm, ci):
    farm.namespace("web")
    farm.once("--autoscaler=cluster-autoscaler")
    tenant = farm.namespace("a-tenant", in_scope=False)
    forge(farm, tenant, in_seconds(50))
    assert ask(farm, ci, "--system-namespace", farm.system.name) == ([True] * 3, [""] * 3)

    protected, said = ask(farm, ci)
    assert protected == [True] * 3
    assert all(f"assuming that the controller runs in {farm.system.name}" in each for each in said)

    set_heartbeat(farm, None)
    protected, said = ask(farm, ci)
    assert protected == [True, True, False]
    assert all(f"passing over the heartbeat in {tenant.name}" in each for each in said)


@pytest.mark.parametrize(("age", "cause"), [(None, "has withdrawn the"), (200, "is stale")])
def test_a_stale_one_gives_no_settings(farm, ci, age, cause):
    set_heartbeat(farm, age and in_seconds(-age))
    protected, said = ask(farm, ci, "--system-namespace", farm.system.name)
    assert protected == [True, True, False]
    assert all(cause in each for each in said)
    assert f"assuming the settings in {ci.name}/holdfast-status" in said[0]
    assert "assuming the default" in said[2]


def test_retire_does_not_guess_that_an_owners_annotation_means_nothing(farm):
    ci, node = farm.namespace(), add_node(farm, "a")
    ci.add_pod("own", {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}, spec=on(node))
    result = farm.command("retire", node, "--wait", "-oname", status=1)
    assert result.stdout == "" and f"{ci.name}/own is annotated for" in result.stderr
    named = farm.command("retire", node, "--wait", "-oname", "--autoscaler=karpenter")
    assert named.stdout == f"node/{node}\n"


def test_a_hold_for_another_autoscaler_does_not_pass_for_none(farm):
    ci, node = farm.namespace(annotations=ON), add_node(farm, "a")
    ci.add_pod("build", spec=on(node))
    farm.once("--autoscaler=cluster-autoscaler")
    set_heartbeat(farm, None)
    ci.annotate({KEY: None})
    farm.api.delete(ci.status_path)

    pods, advice = ["pods", "-n", ci.name, "-oname"], "give the controller's --autoscaler"
    for line in [*pods, "--unprotected"], ["retire", node, "--wait", "-oname"]:
        result = farm.command(*line, status=1)
        assert result.stdout == "" and advice in result.stderr
    assert advice in farm.command("nodes", node).stderr
    assert json.loads(farm.command("explain", f"{ci.name}/build", "-ojson").stdout)["protected"]
    named = farm.command(*pods, "--protected", "--autoscaler=cluster-autoscaler")
    assert named.stdout == "pod/build\n"


def test_a_stale_one_in_the_usual_place_does_not_hide_a_live_controller(farm, ci):
    forge(farm, farm.usual_system_namespace(), in_seconds(-200))
    farm.namespace("web", ON)
    farm.once("--autoscaler=cluster-autoscaler")
    assert ask(farm, ci)[0] == [True] * 3
    release = ["release", "-A", "--dry-run"]
    for flags in [], ["--system-namespace", farm.system.name]:
        assert f"last heartbeat in {farm.system.name}" in run(farm, *release, *flags).stderr
    set_heartbeat(farm, None)
    assert run(farm, *release).stderr == ""

"""From the last release to this checkout and back, as docs/upgrading.md describes it."""

import itertools
import json
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from checkout import ROOT
from farm import HOLDFAST, KEY, ON, until
from hold_policies import PATH, Policies
from kubelet import launch_executable
from lapses import expect_lapses
from node_objects import on
from node_pool import BUILD
from shipped import CHART, ENABLED, SYSTEM

LEASE = f"/apis/coordination.k8s.io/v1/namespaces/{SYSTEM}/leases/holdfast"
ON_NODE = {**BUILD, **on("node-a")}
RELEASED_VALUES = {
    "image": {"tag": "released"},
    "autoscalers": ["karpenter", "cluster-autoscaler"],
    "validatingPolicy": ENABLED,
    "statusInterval": "1s",
    "releaseDelay": "0s",  # so a hold that a controller does not want comes off at once
}
CLOSED = {"status-taint.cluster-autoscaler.kubernetes.io/holdfast-retiring": "aged"}
POD_NUMBERS = itertools.count()  # one churn leaves pods behind for the next


@pytest.fixture
def released():
    result = subprocess.run([ROOT / "hack/released"], capture_output=True, text=True, check=False)
    if "is not in the git history" in result.stderr:  # as in a source tarball
        pytest.skip(result.stderr)
    assert result.returncode == 0, result.stderr
    return Path(result.stdout.strip())


@contextmanager
def churn(namespace):
    """Pods come and go all through the `with` block. Each stays until it has been held."""
    under_way, done = threading.Event(), threading.Event()

    def run():
        while not done.wait(0.1):
            namespace.add_pod(f"pod-{next(POD_NUMBERS)}", spec=on("node-b"))
            for name in sorted(namespace.held(), key=lambda name: int(name[4:]))[:-5]:
                namespace.delete_pod(name)
                under_way.set()

    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        try:
            until(lambda: under_way.is_set() or running.done())
            yield
        finally:
            done.set()
    running.result()
    pods = namespace.api.get(f"{namespace.path}/pods")["items"]
    until(namespace.held, {pod["metadata"]["name"] for pod in pods})


def command(stage, executable, *arguments):
    line = [executable, *arguments, "--kubeconfig", stage.api.kubeconfig]
    return subprocess.check_output(line, stdin=subprocess.DEVNULL, text=True, timeout=120)


def is_within(old, new):
    """Whether the JSON `new` only adds members to `old`."""
    if isinstance(old, dict):
        return all(key in new and is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def assert_both_commands_read_the_status(stage, executables, namespace):
    def shown(executable):
        status = json.loads(command(stage, executable, "status", "-n", namespace.name, "-ojson"))
        return {key: status[key] for key in ("freshness", "namespaces")}

    old, new = executables
    until(lambda: shown(old)["freshness"], "fresh")
    until(lambda: is_within(shown(old), shown(new)))
    assert shown(old)["namespaces"][0]["safeToDisrupt"] is False


def roll(stage, *helm_arguments):
    """Replaces both replicas, and checks that the Lease passes from an old one to a new one."""
    old, before = set(stage.kubelet.running()), stage.api.get(LEASE)
    stage.helm(*helm_arguments)
    stage.await_rollout()
    until(lambda: old & set(stage.kubelet.running()), set())
    logs = [replica.log for replica in stage.kubelet.running().values()]
    until(lambda: any("leading" in log() for log in logs))

    after = stage.api.get(LEASE)
    assert after["metadata"]["uid"] == before["metadata"]["uid"]
    assert after["metadata"]["labels"] == {"team": "platform"}
    assert after["spec"]["leaseTransitions"] > before["spec"]["leaseTransitions"]
    assert any(f"leader={before['spec']['holderIdentity']}" in log() for log in logs)


def stored(namespace):
    """What neither version has a reason to change."""
    pods = namespace.api.get(f"{namespace.path}/pods")["items"]
    status = namespace.api.get(namespace.status_path)
    return {
        "pods": {pod["metadata"]["name"]: pod["metadata"]["resourceVersion"] for pod in pods},
        "uid": status["metadata"]["uid"],
        "data": {k: v for k, v in status["data"].items() if k not in ("summary", "status.json")},
        "events": namespace.reasons(),
    }


def use_what_is_new(stage):
    """HoldPolicies hold two namespaces and lift a third."""
    until(lambda: stage.api.get(PATH) is not None)
    effects = {"prepared": "Hold", "forgotten": "Hold", "lifted": "Lift"}
    policies = Policies(stage.api)
    for name, effect in effects.items():
        selector = {"matchLabels": {"kubernetes.io/metadata.name": name}}
        policies.add(name, effect, namespaceSelector=selector, until="2999-01-01T00:00:00Z")
        until(lambda: policies.condition(name, "Valid").get("status"), "True")
    namespaces = [stage.namespace(name, ON if name == "lifted" else None) for name in effects]
    for namespace in namespaces:
        namespace.add_pod("build", spec=ON_NODE)
    until(lambda: [each.held() for each in namespaces], [{"build"}, {"build"}, set()])
    return namespaces


def record_a_disruption(namespace):
    namespace.add_pod("evicted", spec=on("node-b"), status={"phase": "Running"})
    until(lambda: "evicted" in namespace.held())
    namespace.evict("evicted")
    namespace.delete_pod("evicted")
    until(lambda: [each["pod"] for each in namespace.status("disruptions") or []], ["evicted"])


@pytest.mark.slow
def test_upgrade_and_rollback_under_churn(released, stage):
    executables = released / "build/holdfast", HOLDFAST
    launch = partial(launch_executable, executable=executables[0])
    stage.kubelet.launch_by_image["localhost/holdfast:released"] = launch
    steady, busy, ending = (stage.namespace(name, ON) for name in ("steady", "busy", "ending"))
    for namespace in (steady, ending):
        namespace.add_pod("build", spec=ON_NODE)
        namespace.add_pod("own", {KEY: "true"}, spec=ON_NODE)
    install = ["install", "holdfast", released / "manifests/chart", "--create-namespace", "-f-"]
    stage.helm(*install, stdin=json.dumps(RELEASED_VALUES))
    stage.await_rollout()
    until(lambda: (steady.data("protected.pods"), steady.reasons()), ("2", ["PolicyHolding"]))
    until(steady.held, {"build", "own"})
    stage.api.merge(LEASE, {"metadata": {"labels": {"team": "platform"}}})
    stage.api.merge(steady.status_path, {"data": {"note": "someone's own key"}})
    assert_both_commands_read_the_status(stage, executables, steady)
    before, old_status = stored(steady), steady.status()

    upgrade = ["upgrade", "holdfast", CHART, "--reset-then-reuse-values", "--set=image.tag=new"]
    with expect_lapses(stage.api), churn(busy):
        roll(stage, *upgrade, "--set=retire={aged=1s},retireNodes=kubernetes.io/hostname=node-a")
    assert_both_commands_read_the_status(stage, executables, steady)
    assert stored(steady) == before
    assert is_within({**old_status, "updated": steady.status("updated")}, steady.status())

    # The old markers tell the new controller which keys are its own to take off.
    ending.annotate({KEY: None})
    until(lambda: [ending.annotations(name) for name in ("build", "own")], [{}, ON])

    prepared, forgotten, lifted = use_what_is_new(stage)
    until(lambda: stage.taints("node-a"), CLOSED)
    record_a_disruption(prepared)
    assert_both_commands_read_the_status(stage, executables, prepared)

    prepared.annotate(ON)
    with expect_lapses(stage.api, "forgotten/build"), churn(busy):
        roll(stage, "rollback", "holdfast", "1")
        until(lambda: (forgotten.held(), lifted.held()), (set(), {"build"}))
    assert_both_commands_read_the_status(stage, executables, prepared)
    assert stored(steady) == before
    until(lambda: prepared.status("disruptions"), None)
    assert set(Policies(stage.api).specs()) == {"prepared", "forgotten", "lifted"}
    assert stage.taints("node-a") == CLOSED
    command(stage, HOLDFAST, "retire", "--undo", "node-a")
    assert stage.taints("node-a") == {}

    with expect_lapses(stage.api, "lifted/build"):
        roll(stage, *upgrade)
        until(lambda: (forgotten.held(), lifted.held()), ({"build"}, set()))

"""`holdfast requests --base`: what one set of manifests adds to another, or saves."""

import json

import pytest
from command import assert_one_line
from estimates import estimate, run
from manifests import autoscaler, custom, daemon_set, manifest, node_pool, template, workload


@pytest.fixture
def base(tmp_path):
    def write(*objects):
        (tmp_path / "base.json").write_text("\n".join(map(json.dumps, objects)))
        return "--base", tmp_path

    return write


def deployment(name, cpu, replicas=1, namespace="default"):
    pod = template(cpu)["spec"]
    return workload("Deployment", name, pod, {"namespace": namespace}, replicas=replicas)


def test_workloads_and_namespaces(base):
    same = deployment("same", 1)
    flags = base(deployment("gone", 4, 1, "old"), same, deployment("grown", 1, 2))
    result = estimate([deployment("grown", 2, 3), same, deployment("new", "500m")], *flags)
    grown, new, gone = result["workloads"]
    assert (grown["before"]["replicas"], grown["before"]["perPod"]) == (2, {"cpu": "1"})
    assert grown["change"] == {"pods": 1, "requests": {"cpu": "4"}}
    assert (new["added"], new["change"]["requests"]) == (True, {"cpu": "500m"})
    assert (gone["name"], gone["removed"], gone["requests"]) == ("gone", True, {})
    assert {name: each["change"] for name, each in result["namespaces"].items()} == {
        "default": {"pods": 2, "requests": {"cpu": "4500m"}},
        "old": {"pods": -1, "requests": {"cpu": "-4"}},
    }


def test_a_pool_changes_when_only_a_selector_does(base):
    pool, arch = node_pool("a"), "kubernetes.io/arch"
    flags = base(pool, daemon_set("a", {"cpu": 1}), daemon_set("b", {"cpu": 2}))
    objects = [
        pool,
        daemon_set("a", {"cpu": 1}, nodeSelector={arch: "amd64"}),
        daemon_set("b", {"cpu": 2}, nodeSelector={arch: "arm64"}),
    ]
    result = estimate(objects, *flags)
    assert result["workloads"] == []
    change = {"requests": {"cpu": "-1"}, "minRequests": {"cpu": "-2"}}
    assert result["nodePools"]["a"]["change"] == change
    assert run(objects, *flags).stdout.splitlines()[1].split() == "a cpu 3 2 -1 -2".split()


def test_a_new_maximum_is_a_change(base):
    flags = base(deployment("a", 2), autoscaler(1, 5))
    (changed,) = estimate([deployment("a", 2), autoscaler(1, 8)], *flags)["workloads"]
    assert changed["change"] == {"pods": 0, "requests": {}, "maxRequests": {"cpu": "6"}}


def test_pods_without_requests_still_get_a_row(base):
    flags = base(deployment("a", 0, 1))
    row = run([deployment("a", 0, 2)], *flags).stdout.splitlines()[1]
    assert row.split() == "default/Deployment/a 1 2 - - -".split()


def test_objects_with_generated_names_are_matched_in_order(base):
    job = workload("Job", "", metadata={"generateName": "run-"})
    assert [each["added"] for each in estimate([job] * 3, *base(job, job))["workloads"]] == [True]


def test_no_change_and_no_base(base):
    objects = [deployment("a", 1), manifest("Service")]
    assert_one_line(run(objects, *base(*objects[::-1])), 0, "the same as in the base")
    assert estimate(objects, "--base", "/dev/null")["workloads"][0]["added"]


def test_what_is_wrong_with_the_base_is_reported(base):
    flags = base(deployment("a", "x"))
    assert_one_line(run([deployment("a", 1)], *flags), 1, "--base", "base.json")
    flags = base(custom("a.io", "A", {"replicas": 2}))
    result = run([deployment("a", 1)], *flags, "--strict", "-o", "json")
    assert (result.returncode, len(json.loads(result.stdout)["skippedBefore"])) == (1, 1)

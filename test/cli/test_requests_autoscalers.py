"""`holdfast requests`: the range of replicas that an autoscaler sets."""

import json

import pytest
from estimates import estimate, run
from manifests import autoscaler, custom, manifest, template, workload


def range_of(objects):
    (counted,) = estimate(objects, "--strict")["workloads"]
    assert counted["requests"].get("cpu", "0") == str(counted["replicas"])
    return counted["replicas"], counted.get("maxReplicas")


@pytest.mark.parametrize(
    "replicas, least, expected",
    [(None, 3, 3), (None, None, 1), (5, 3, 5), (8, 3, 8), (2, 3, 3), (9, 3, 3), (None, 0, 0)],
)
def test_replicas_count_only_within_the_range(replicas, least, expected):
    objects = [autoscaler(least, 8), workload("Deployment", replicas=replicas)]
    assert range_of(objects) == (expected, 8)


def scaled_object(annotations=None, **spec):
    metadata = {f"autoscaling.keda.sh/{key}": value for key, value in (annotations or {}).items()}
    spec = {"scaleTargetRef": {"name": "a"}, **spec}
    return manifest("ScaledObject", "keda", {"annotations": metadata}, spec=spec)


@pytest.mark.parametrize(
    "given, expected",
    [
        (scaled_object(), (0, 100)),
        (scaled_object(minReplicaCount=2, maxReplicaCount=6), (2, 6)),
        (scaled_object(minReplicaCount=2, idleReplicaCount=0), (0, 100)),
        (scaled_object({"paused-replicas": "3"}), (3, 3)),
        (scaled_object({"paused": "true"}), (1, None)),
    ],
)
def test_keda(given, expected):
    assert range_of([workload("Deployment"), given]) == expected


def test_the_autoscaler_that_keda_makes_is_not_a_second_one():
    made = autoscaler(1, 100)
    made["metadata"]["ownerReferences"] = [
        {"kind": "ScaledObject", "name": "keda", "controller": True}
    ]
    assert run([workload("Deployment"), scaled_object(), made]).stderr == ""


def test_two_autoscalers_cover_both_ranges():
    objects = [workload("Deployment"), autoscaler(4, 9), scaled_object(minReplicaCount=2)]
    assert range_of(objects) == (2, 100)
    assert "another autoscaler" in run(objects).stderr


def test_the_namespace_has_the_range_too():
    objects = [workload("Deployment"), workload("StatefulSet", replicas=2), autoscaler(4, 20)]
    total = estimate(objects)["namespaces"]["default"]
    assert (total["pods"], total["requests"]) == (6, {"cpu": "6"})
    assert (total["maxReplicas"], total["maxRequests"]) == (22, {"cpu": "22"})


def test_the_target_is_found_by_its_group():
    kruise = custom("apps.kruise.io", "StatefulSet", {"template": template(1)})
    scaler = autoscaler(4, 9, kind="StatefulSet", api_version="apps.kruise.io/v1beta1")
    counted = estimate([workload("StatefulSet"), kruise, scaler])["workloads"]
    assert [each["replicas"] for each in counted] == [1, 4]


@pytest.mark.parametrize(
    "target, phrase",
    [
        (workload("Deployment", "b"), "not in the input"),
        (workload("Deployment", metadata={"namespace": "other"}), 'for namespace "default"'),
        (workload("DaemonSet"), "not known to be scalable"),
    ],
)
def test_an_autoscaler_that_cannot_be_applied_is_reported(target, phrase):
    result = run([target, autoscaler(4, 9, kind=target["kind"])], "--strict", "-o", "json")
    assert (result.returncode, phrase in result.stderr) == (1, True)
    assert json.loads(result.stdout)["workloads"][0]["replicas"] == 1

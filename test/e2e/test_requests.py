"""Effective requests, against figures from Kubernetes' own ResourceQuota controller."""

import json
import os
import random
import subprocess

import pytest
from control_plane import DATA, asset
from farm import container, until
from quantities import sum_of, values_of

CASES = json.loads((DATA / "request-cases.json").read_text())["cases"]
SEED = int(os.environ.get("HOLDFAST_SEED", "1"))

AMOUNTS = {
    "cpu": ["0", "1m", "100m", "0.5", "1", "+2", "1.250", "3e0", "1500000u", "0.0001", "64"],
    "memory": ["0", "1", "129e6", "1E3", "64Mi", "0.1Gi", "1.5Gi", "2G", "001Ki", "1Ti", "100m"],
    "ephemeral-storage": ["1Gi", "500M", "10k"],
}
GPU, HUGE_PAGES = "example.com/gpu", "hugepages-2Mi"


def requests_of(namespace):
    return values_of(namespace.status("total", "requests"))


@pytest.mark.parametrize("case", CASES, ids=[case["case"] for case in CASES])
def test_a_recorded_case(farm, wire, case):
    ci = farm.namespace()
    for pod in case["pods"]:
        ci.add_pod(pod["metadata"]["name"], spec=pod["spec"], status=pod.get("status"))
    farm.once(wire)
    assert requests_of(ci) == values_of(case["requests"])
    assert sum_of(ci.status("breakdown").values()) == values_of(case["requests"])


def random_list(rng):
    return {name: rng.choice(texts) for name, texts in AMOUNTS.items() if rng.random() < 0.7}


def random_container(rng, name, may_have_pages):
    made = container(name, **random_list(rng))
    resources = made["resources"]
    if rng.random() < 0.15:
        resources["limits"] = resources.pop("requests")
    if rng.random() < 0.2:
        resources.setdefault("limits", {})[GPU] = str(rng.randint(1, 4))
    if may_have_pages and "cpu" in resources.get("requests", {}) and rng.random() < 0.2:
        resources.setdefault("limits", {})[HUGE_PAGES] = f"{2 * rng.randint(1, 50)}Mi"
    return made


def random_container_statuses(rng, containers):
    statuses = []
    for name in [each["name"] for each in containers if rng.random() < 0.8]:
        status = {"name": name, "image": "", "imageID": "", "ready": True, "restartCount": 0}
        if rng.random() < 0.8:
            status["resources"] = {"requests": random_list(rng)} if rng.random() < 0.9 else {}
        if rng.random() < 0.7:
            status["allocatedResources"] = random_list(rng)
        statuses.append(status)
    return statuses


def random_pod(rng):
    pod_level = rng.random() < 0.2
    apps = [random_container(rng, f"app-{i}", not pod_level) for i in range(rng.randint(1, 3))]
    inits = [random_container(rng, f"init-{i}", not pod_level) for i in range(rng.randint(0, 4))]
    for init in inits:
        if rng.random() < 0.5:
            init["restartPolicy"] = "Always"
    spec = {"containers": apps, "initContainers": inits}
    if pod_level:
        requests = {"cpu": f"{rng.randint(500, 600)}", "memory": f"{rng.randint(8, 9)}Ti"}
        spec["resources"] = {
            "requests": dict(rng.sample(sorted(requests.items()), rng.randint(1, 2)))
        }
    if rng.random() < 0.3:
        spec["runtimeClassName"] = "sandbox"

    status = {"phase": rng.choice(["Pending", *["Running"] * 6, "Unknown", "Succeeded", "Failed"])}
    if rng.random() < 0.6:
        status["containerStatuses"] = random_container_statuses(rng, apps)
        status["initContainerStatuses"] = random_container_statuses(rng, inits)
        reason = rng.choice(["Infeasible", "Deferred", "Deferred"])
        status["conditions"] = [{"type": "PodResizePending", "status": "True", "reason": reason}]
    return spec, status


@pytest.fixture
def quota_controller(api, tmp_path):
    flags = ["--controllers=resourcequota", "--leader-elect=false", "--secure-port=0"]
    line = [asset("kube-controller-manager", api.version), f"--kubeconfig={api.kubeconfig}", *flags]
    processes = []

    def start():
        with (tmp_path / "kube-controller-manager.log").open("w") as log:
            processes.append(subprocess.Popen([*line, "--kube-api-qps=500"], stderr=log))

    yield start
    for process in processes:
        process.kill()
        process.wait()


def charged_by_quota(namespace):
    path = f"{namespace.path}/resourcequotas/oracle"
    until(lambda: "used" in namespace.api.get(path)["status"])
    used = namespace.api.get(path)["status"]["used"]
    return values_of({name.removeprefix("requests."): text for name, text in used.items()})


def counted_by_holdfast(namespace):
    return {**requests_of(namespace), **values_of({"pods": namespace.data("pods") or "0"})}


def test_random_pods_add_up_as_in_the_quota_controller(farm, wire, quota_controller):
    rng = random.Random(f"{SEED} {wire}")
    namespaces = [farm.namespace(f"n{i}") for i in range(40)]
    controller = farm.start(wire)
    for namespace in namespaces:
        for i in range(rng.randint(1, 8)):
            spec, status = random_pod(rng)
            namespace.add_pod(f"pod-{i}", spec=spec, status=status)
        if rng.random() < 0.3:
            namespace.delete_pod("pod-0")

    hard = {f"requests.{name}": "1E" for name in [*AMOUNTS, GPU, HUGE_PAGES]}
    quota = {"metadata": {"name": "oracle"}, "spec": {"hard": {**hard, "pods": "100"}}}
    for namespace in namespaces:
        farm.api.create(f"{namespace.path}/resourcequotas", quota)
    quota_controller()
    expected = [charged_by_quota(namespace) for namespace in namespaces]
    assert {name for sums in expected for name in sums} == {*AMOUNTS, GPU, HUGE_PAGES, "pods"}

    until(lambda: [counted_by_holdfast(namespace) for namespace in namespaces], expected)

    controller.stop()
    for namespace in namespaces:
        farm.api.delete(namespace.status_path)
    farm.once(wire)
    assert [counted_by_holdfast(namespace) for namespace in namespaces] == expected
    for namespace in namespaces:
        assert sum_of(namespace.status("breakdown").values()) == requests_of(namespace)

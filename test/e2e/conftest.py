import json
import os
import subprocess
from contextlib import contextmanager

import pytest
from control_plane import DATA, RULES, ControlPlane, asset
from farm import Farm
from stage import Stage

# `hack/test image` builds the image that these need.
collect_ignore = [] if "HOLDFAST_IMAGE" in os.environ else ["test_image.py"]


@contextmanager
def control_plane(folder, version=""):
    api = ControlPlane(folder, version)
    try:
        api.grant("holdfast", RULES, {"kind": "User", "name": "holdfast"})
        cases = json.loads((DATA / "request-cases.json").read_text())
        api.create("/apis/node.k8s.io/v1/runtimeclasses", cases["runtimeClass"])
        yield api
    finally:
        api.hack("down")


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("control-plane")
    with control_plane(folder, os.environ.get("HOLDFAST_KUBERNETES", "")) as started:
        yield started


@pytest.fixture
def farm(api, tmp_path):
    opened = Farm(api, tmp_path)
    yield opened
    opened.close()


@pytest.fixture
def component(api, tmp_path):
    """Starts kube-scheduler or kube-controller-manager for the rest of the test."""
    processes = []

    def start(program, *flags):
        line = [asset(program, api.version), f"--kubeconfig={api.kubeconfig}", *flags]
        with (tmp_path / f"{program}.log").open("w") as log:
            processes.append(
                subprocess.Popen([*line, "--leader-elect=false", "--secure-port=0"], stderr=log)
            )

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def stage(tmp_path):
    """A whole cluster for this test alone, to install holdfast on."""
    api = ControlPlane(tmp_path, os.environ.get("HOLDFAST_KUBERNETES", ""))
    try:
        with Stage(api, tmp_path) as started:
            yield started
    finally:
        api.hack("down")


@pytest.fixture(params=["protobuf", "json"])
def wire(request):
    return f"--wire={request.param}"


def pytest_collection_modifyitems(items):
    """Spreads the slow tests out. Workers are dealt runs of tests, and would get them together."""
    slow = [item for item in items if item.get_closest_marker("slow")]
    rest = [item for item in items if item not in slow]
    for i, item in enumerate(slow):
        rest.insert(i * len(items) // (2 * len(slow)), item)
    items[:] = rest

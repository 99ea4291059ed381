import json
from contextlib import contextmanager

import pytest

pytest.register_assert_rewrite("farm")

from control_plane import DATA, RULES, ControlPlane  # noqa: E402
from farm import Farm  # noqa: E402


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
    with control_plane(tmp_path_factory.mktemp("control-plane")) as started:
        yield started


@pytest.fixture
def farm(api, tmp_path):
    opened = Farm(api, tmp_path)
    yield opened
    opened.close()


@pytest.fixture(params=["protobuf", "json"])
def wire(request):
    return f"--wire={request.param}"

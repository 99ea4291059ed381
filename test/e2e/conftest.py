import glob
import json
import os
import re
import subprocess
import time
from contextlib import ExitStack, contextmanager
from datetime import datetime

import pytest
from checkout import DATA, asset
from control_plane import RULES, ControlPlane
from custom_resources import hold_policy_crd
from farm import Farm
from hold_policies import Policies
from process import Process
from stage import Stage

VERSION = os.environ.get("HOLDFAST_KUBERNETES", "")

# `hack/test image` and `hack/test release` make what these need, and name them.
collect_ignore = ["test_image.py", "test_release.py"]


def mutating_policy_flags():
    """MutatingAdmissionPolicy is in beta, and off, in two releases."""
    named = subprocess.check_output([asset("kube-apiserver", VERSION), "--version"], text=True)
    if not re.search(r"v1\.3[45]\.", named):
        return []
    return [
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    ]


@contextmanager
def control_plane(folder):
    with ControlPlane(folder, VERSION, mutating_policy_flags()) as api:
        api.grant("holdfast", RULES, {"kind": "User", "name": "holdfast"})
        cases = json.loads((DATA / "request-cases.json").read_text())
        api.create("/apis/node.k8s.io/v1/runtimeclasses", cases["runtimeClass"])
        yield api


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    with control_plane(tmp_path_factory.mktemp("control-plane")) as started:
        yield started


@pytest.fixture
def farm(api, tmp_path):
    opened = Farm(api, tmp_path)
    yield opened
    opened.close()


@pytest.fixture
def policies(farm):
    """The shipped CRD of HoldPolicies is installed for the length of the test."""
    with hold_policy_crd(farm.api):
        yield Policies(farm.api)


@pytest.fixture
def component(api, tmp_path):
    """Starts kube-scheduler or kube-controller-manager for the rest of the test."""
    with ExitStack() as stack:
        yield lambda program, *flags: stack.enter_context(
            Process(api.component(program, *flags), tmp_path / f"{program}.log")
        )


@pytest.fixture
def stage(tmp_path):
    """A whole cluster for this test alone, to install holdfast on."""
    with ControlPlane(tmp_path, VERSION, mutating_policy_flags()) as api:
        with Stage(api, tmp_path) as started:
            yield started


@pytest.fixture
def wall_clock(tmp_path):
    """An environment in which holdfast's wall clock can be set, through libfaketime."""
    offset = tmp_path / "clock"

    def set_to(moment):
        offset.with_suffix(".new").write_text(f"{moment.timestamp() - time.time():+.3f}")
        offset.with_suffix(".new").replace(offset)

    set_to(datetime.now())
    set_to.env = {
        "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketime.so.1")[0],
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    return set_to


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

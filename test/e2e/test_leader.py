"""Leader election on a real Lease. test/sim/recovery_test.c has the times."""

import pytest
from farm import KEY, ON, in_seconds, stays, until

pytestmark = pytest.mark.core


def leases(farm):
    return f"/apis/coordination.k8s.io/v1/namespaces/{farm.system.name}/leases"


def lease(farm):
    return farm.api.get(f"{leases(farm)}/holdfast")["spec"]


@pytest.fixture
def pair(farm):
    ci = farm.namespace(annotations=ON)
    ci.add_pod("first")
    leader = farm.start("--leader-elect")
    identity = leader.await_log("leading")["identity"]
    standby = farm.start("--leader-elect")
    assert standby.await_log("standing by")["leader"] == identity == lease(farm)["holderIdentity"]
    until(lambda: ci.data("protected.pods"), "1")
    return ci, leader, standby


def test_only_the_leader_writes_and_it_hands_over_on_sigterm(farm, pair):
    ci, leader, standby = pair
    ci.add_pods(5)
    until(lambda: ci.data("protected.pods"), "6")
    assert (len(leader.logged("held")), len(farm.writes("pods"))) == (6, 6)
    assert lease(farm)["leaseDurationSeconds"] == 15

    # The standby is frozen for a moment so that the emptied Lease can be seen.
    standby.freeze()
    leader.stop()
    assert lease(farm)["holderIdentity"] == ""
    standby.thaw()
    farm.forget_requests()
    ci.add_pod("later")
    assert standby.await_log("held")["pod"] == "later"
    assert lease(farm)["leaseTransitions"] == 1
    assert ci.reasons() == ["PolicyHolding"]
    assert not any("limit=1000" in request["requestURI"] for request in farm.requests(["list"]))


def test_a_standby_takes_over_from_a_killed_leader(pair):
    ci, leader, standby = pair
    leader.kill()
    ci.add_pod("later")
    stays(ci.held, {"first"}, seconds=5)
    until(ci.held, {"first", "later"})
    assert standby.logged("leading")


def test_a_leader_that_was_frozen_stands_by_and_writes_nothing(pair):
    ci, leader, standby = pair
    leader.freeze()
    ci.annotate({KEY: None})
    ci.add_pod("later")
    ci.annotate(ON)
    until(ci.held, {"first", "later"})
    leader.thaw()
    assert leader.await_log("standing by")["leader"] == standby.await_log("leading")["identity"]
    assert (len(leader.logged("held")), leader.logged("released")) == (1, [])
    standby.stop()
    leader.await_log("leading", 2)


def test_expiry_counts_from_what_was_seen_and_not_from_renew_time(farm):
    long_ago = in_seconds(-3600).replace("Z", ".000000Z")
    spec = {"holderIdentity": "other", "leaseDurationSeconds": 4, "renewTime": long_ago}
    farm.api.create(leases(farm), {"metadata": {"name": "holdfast"}, "spec": spec})
    controller = farm.start("--leader-elect")
    controller.await_log("standing by")
    assert lease(farm)["holderIdentity"] == "other"
    controller.await_log("leading")


def test_once_takes_the_lease_and_gives_it_up_and_a_dry_run_takes_none(farm):
    ci = farm.namespace(annotations=ON)
    ci.add_pod("build")
    assert "would hold" in farm.once("--leader-elect", "--dry-run")
    assert farm.api.get(f"{leases(farm)}/holdfast") is None
    farm.once("--leader-elect")
    assert (ci.held(), ci.data("protected.pods")) == ({"build"}, "1")
    assert lease(farm)["holderIdentity"] == ""


def test_a_missing_system_namespace_is_named(farm):
    assert "--system-namespace" in farm.once("--leader-elect", "--system-namespace=gone", status=1)

"""Lists and watches on a server that pages, restarts and forgets."""

import pytest
from farm import KEY, ON, until

pytestmark = pytest.mark.core


def test_a_list_of_several_pages(farm, wire):
    ci = farm.namespace()
    ci.add_pods(1010)
    farm.once(wire)
    assert ci.data("requests.cpu") == "1010"
    assert any("continue=" in request["requestURI"] for request in farm.requests(["list"], "pods"))


def test_a_relist_sweeps_what_vanished_unseen(farm, wire):
    ci, gone = farm.namespace(annotations=ON), farm.namespace("gone")
    ci.add_pods(3)
    controller = farm.start(wire)
    until(lambda: (ci.data("protected.pods"), gone.data("pods")), ("3", "0"))

    # A new server's cache starts at the present, so the watches cannot resume.
    controller.freeze()
    farm.api.hack("stop-server")
    farm.api.hack("start-server")
    ci.delete_pod("pod-0")
    ci.set_status("pod-1", {"phase": "Succeeded"})
    ci.edit_pod("pod-2", annotations={KEY: None})
    farm.api.delete(ci.status_path)
    farm.api.delete(gone.path)
    farm.api.call("PUT", f"{gone.path}/finalize", {**farm.api.get(gone.path), "spec": {}})
    farm.api.hack("stop-server")
    farm.api.hack("start-server")
    controller.thaw()

    until(lambda: (ci.data("pods"), ci.data("protected.pods")), ("1", "1"))
    until(lambda: "in 1 of 1 namespace." in farm.cluster_data("summary"))
    assert "410" in controller.await_log("listing again")["reason"]
    ci.add_pod("later")
    until(lambda: ci.data("protected.pods"), "2")

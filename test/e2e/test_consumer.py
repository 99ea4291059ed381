"""examples/may-disrupt, with only the permissions that docs/consumers.md lists."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from checkout import ROOT, asset
from control_plane import RBAC
from farm import KEY, ON, in_seconds, until

YES, NO, UNKNOWN = 0, 1, 3
MANAGED_BY = "app.kubernetes.io/managed-by"
GET_CONFIGMAPS = {
    "apiGroups": [""],
    "resources": ["configmaps"],
    "resourceNames": ["holdfast-status", "holdfast-cluster"],
    "verbs": ["get"],
}
LIST_NAMESPACES = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["list"]}


class Consumer:
    def __init__(self, farm):
        self.farm = farm
        self.env = {
            "PATH": f"{Path(asset('kubectl', farm.api.version)).parent}:{os.environ['PATH']}",
            "HOME": str(farm.folder),
            "KUBECONFIG": str(farm.api.kubeconfig),
            "TZ": "Asia/Tokyo",
        }

    def allow(self, rule):
        name = f"{self.farm.id}-{rule['resources'][0]}"
        self.farm.api.grant(name, [rule], {"kind": "User", "name": self.farm.id})
        self.farm.leftovers += [f"{RBAC}/clusterroles/{name}", f"{RBAC}/clusterrolebindings/{name}"]
        wanted = {
            "verb": rule["verbs"][0],
            "resource": rule["resources"][0],
            "name": rule.get("resourceNames", [""])[0],
        }
        review = {"spec": {"user": self.farm.id, "resourceAttributes": wanted}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        until(lambda: self.farm.api.create(path, review)["status"]["allowed"])

    def run(self, *arguments):
        line = [ROOT / "examples/may-disrupt", *arguments]
        return subprocess.run(line, env=self.env, capture_output=True, text=True, check=False)

    def expect(self, namespace, status, phrase):
        system = ["--system-namespace", self.farm.system.name]
        result = self.run(*system, namespace.name, "--", f"--as={self.farm.id}")
        word = {YES: "yes", NO: "no", UNKNOWN: "unknown"}[status]
        assert (result.returncode, result.stdout.split(":")[0]) == (status, word), result
        assert phrase in result.stdout and result.stdout.count("\n") == 1, result
        return result


@pytest.fixture
def consumer(farm):
    made = Consumer(farm)
    made.allow(GET_CONFIGMAPS)
    made.allow(LIST_NAMESPACES)
    return made


def test_it_follows_the_controller(farm, consumer):
    ci = farm.namespace()
    ci.add_pod("build")
    consumer.expect(ci, UNKNOWN, f"there is no ConfigMap {farm.system.name}/holdfast-cluster")
    farm.start()
    until(lambda: ci.data("pods") == "1" and bool(farm.cluster_data("heartbeat")))
    consumer.expect(ci, YES, "policy Off, 0 of 1 pods protected, 0 waiting")

    ci.annotate(ON)
    until(lambda: ci.data("protected.pods"), "1")
    consumer.expect(ci, NO, "policy Holding, 1 of 1 pods protected")

    ci.delete_pod("build")
    ci.annotate({KEY: "maybe"})
    until(lambda: (ci.data("policy"), ci.data("pods")), ("Invalid", "0"))
    consumer.expect(ci, NO, "policy Invalid, 0 of 0 pods")


def test_it_needs_to_list_namespaces_only_under_a_selector(farm):
    consumer = Consumer(farm)
    ci = farm.namespace()
    farm.once()
    assert "Forbidden" in consumer.expect(ci, UNKNOWN, "cannot read the ConfigMap").stderr
    consumer.allow(GET_CONFIGMAPS)
    assert "Forbidden" in consumer.expect(ci, UNKNOWN, "cannot tell whether").stderr

    # A controller with no selector would write in the namespaces of other tests.
    for path in (ci.status_path, f"{farm.system.path}/configmaps/holdfast-cluster"):
        report = json.loads(farm.api.get(path)["data"]["status.json"])
        report["config"]["namespaces"] = ""
        farm.api.merge(path, {"data": {"status.json": json.dumps(report)}})
    consumer.expect(ci, YES, "policy Off")


def test_one_namespace_can_be_listed_by_name(farm):
    consumer = Consumer(farm)
    ci = farm.namespace()
    consumer.allow(GET_CONFIGMAPS)
    consumer.allow({**LIST_NAMESPACES, "resourceNames": [ci.name]})
    farm.once()
    consumer.expect(ci, YES, "policy Off")


def test_the_heartbeat_must_be_fresh(farm, consumer):
    ci = farm.namespace()
    farm.once()
    for offset, status, phrase in [
        (-120, YES, "may be disrupted"),
        (-182, UNKNOWN, "the heartbeat is stale"),
        (30, YES, "may be disrupted"),
        (120, UNKNOWN, "the heartbeat is in the future"),
    ]:
        path = f"{farm.system.path}/configmaps/holdfast-cluster"
        farm.api.merge(path, {"data": {"heartbeat": in_seconds(offset)}})
        consumer.expect(ci, status, phrase)


def test_a_damaged_configmap_is_unknown(farm, consumer):
    ci = farm.namespace()
    farm.once()
    cluster, status = f"{farm.system.path}/configmaps/holdfast-cluster", ci.status_path
    newer = json.dumps({**ci.status(), "version": 2})
    for path, patch, phrase in [
        (cluster, {"data": {"heartbeat": None}}, "no valid heartbeat"),
        (cluster, {"data": {"heartbeat": "now"}}, "no valid heartbeat"),
        (cluster, {"data": {"status.json": '{"version": 1}'}}, "cluster has no status.json"),
        (cluster, {"metadata": {"labels": None}}, "holdfast-cluster is not holdfast's"),
        (status, {"metadata": {"labels": {MANAGED_BY: "Helm"}}}, "status is not holdfast's"),
        (status, {"data": {"safe-to-disrupt": None}}, "no valid safe-to-disrupt"),
        (status, {"data": {"safe-to-disrupt": "true\n"}}, "no valid safe-to-disrupt"),
        (status, {"data": {"status.json": "{"}}, "status has no status.json"),
        (status, {"data": {"status.json": newer}}, "status has no status.json"),
        (status, {"data": None}, "status has no status.json"),
    ]:
        whole = farm.api.get(path)
        farm.api.merge(path, patch)
        consumer.expect(ci, UNKNOWN, phrase)
        farm.api.merge(path, {"metadata": {"labels": {MANAGED_BY: "holdfast"}}})
        farm.api.merge(path, {"data": whole["data"]})
    consumer.expect(ci, YES, "may be disrupted")
    farm.api.delete(status)
    consumer.expect(ci, UNKNOWN, f"there is no ConfigMap {ci.name}/holdfast-status")


def test_a_status_left_behind_is_unknown(farm, consumer):
    ci = farm.namespace()
    farm.once()
    farm.api.merge(ci.path, {"metadata": {"labels": {"farm": None}}})
    ci.add_pod("build", ON)
    farm.once()
    assert ci.data("safe-to-disrupt") == "true"
    consumer.expect(ci, UNKNOWN, "outside holdfast's --namespaces")
    farm.once("--autoscaler=descheduler")
    consumer.expect(ci, UNKNOWN, "other settings")


def test_a_status_that_cannot_be_written_is_unknown(farm, consumer):
    ci, other = farm.namespace(), farm.namespace("other")
    farm.start()
    until(lambda: [ci.data("pods"), other.data("pods")], ["0", "0"])
    farm.api.merge(ci.status_path, {"metadata": {"finalizers": ["a.test/b"]}, "immutable": True})
    ci.add_pod("build", ON)
    until(lambda: farm.cluster_status("unpublished", "namespaces"), 1)
    assert ci.data("safe-to-disrupt") == "true"
    consumer.expect(ci, UNKNOWN, f"cannot write {ci.name}/holdfast-status")
    consumer.expect(other, YES, "may be disrupted")

    for i in range(10):
        taken = farm.namespace(f"taken-{i}", in_scope=False)
        farm.api.create(f"{taken.path}/configmaps", {"metadata": {"name": "holdfast-status"}})
        farm.api.merge(taken.path, {"metadata": {"labels": {"farm": farm.id}}})
    until(lambda: farm.cluster_status("unpublished", "namespaces"), 11)
    consumer.expect(other, UNKNOWN, "11 namespaces, and names only 10")
    farm.api.merge(ci.status_path, {"metadata": {"finalizers": None}})


def test_the_system_namespace_has_a_default(farm):
    result = Consumer(farm).run("ci", "--", f"--as={farm.id}")
    assert result.returncode == UNKNOWN
    assert result.stdout == "unknown: cannot read the ConfigMap holdfast-system/holdfast-cluster\n"

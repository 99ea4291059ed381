"""The annotations of docs/recipes.md, as they are printed but for the namespace's name."""

import json
import re
import shlex
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from farm import in_seconds
from node_objects import add_node, on
from recipes import PAGE, SYSTEMS, add_pods, recipe
from shipped import tool

HOUR = 3600
AGENT = {"jenkins/label": "maven"}


def edits_of(heading):
    words = shlex.split(recipe(heading))
    assert words[:3] == ["kubectl", "annotate", "namespace"]
    return words[4:]


def annotate(namespace, *headings):
    for heading in headings:
        edits = edits_of(heading)
        tool("kubectl", "annotate", "namespace", namespace.name, *edits, api=namespace.api)


def test_every_recipe_has_a_test():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("*recipes.py"))
    headings = re.findall(r"^### (.*)", PAGE, re.MULTILINE)
    assert set(SYSTEMS) < set(headings)
    assert [heading for heading in headings if f'"{heading}"' not in tests] == []


@pytest.mark.parametrize("system", SYSTEMS)
def test_the_work_is_held_and_the_system_is_not(farm, system):
    work, others = SYSTEMS[system]
    namespace = farm.namespace()
    add_pods(namespace, system)
    preview = farm.command("preview", namespace.name, *edits_of(system), "-o", "json")
    assert json.loads(preview.stdout)["hold"] == len(work)

    annotate(namespace, system)
    farm.once()
    assert namespace.held() == set(work)
    assert namespace.status("unheld", "notSelected") == len(others)
    assert namespace.status("policy", "message") == ""


def test_a_time_limit(farm):
    ci = farm.namespace()
    for hours in 3, 5:
        ci.add_pod(f"h{hours}", labels=AGENT, status={"startTime": in_seconds(-hours * HOUR)})
    annotate(ci, "Jenkins", "End each hold after four hours")
    farm.once()
    assert ci.held() == {"h3"}


def test_a_window(farm):
    ci = farm.namespace()
    ci.add_pod("agent", labels=AGENT)
    annotate(ci, "Jenkins", "Open a maintenance window")
    farm.once()
    policy = ci.status("policy")
    change = datetime.strptime(policy["nextChange"], "%Y-%m-%dT%H:%M:%S%z")
    change = change.astimezone(ZoneInfo("Europe/Berlin"))
    assert f"{change:%a}" in ("Mon", "Wed", "Fri")
    outside, inside = ("Holding", "02:00", {"agent"}), ("WindowOpen", "04:00", set())
    assert (policy["state"], f"{change:%H:%M}", ci.held()) in (outside, inside)


def test_small_nodes_only(farm):
    ci = farm.namespace()
    for cpus in "4", "32", "128":
        node = add_node(farm, cpus, {"karpenter.k8s.aws/instance-cpu": cpus})
        ci.add_pod(f"on-{cpus}", labels=AGENT, spec=on(node))
    annotate(ci, "Jenkins", "Keep large nodes free")
    farm.once()
    assert ci.held() == {"on-4", "on-32"}

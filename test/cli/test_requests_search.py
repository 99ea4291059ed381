"""`holdfast requests`: the search for the largest and the smallest node, against brute force."""

import itertools
import json
import os
import random
import re

from estimates import estimate, run
from manifests import affinity, daemon_set, node_pool, requirement

SEED = int(os.environ.get("HOLDFAST_SEED", "1"))
KEYS = ["a", "b", "c", "d"]
NAMED = ["x", "y", "1", "2", "4"]

# No value, all that a requirement can name, and some that none does.
VALUES = [None, *NAMED, "0", "3", "5", "z"]


def random_requirement(rng, key):
    operator = rng.choice(["In", "In", "NotIn", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
    if operator in ("In", "NotIn"):
        return requirement(key, operator, *rng.sample(NAMED, rng.randint(1, 3)))
    return requirement(key, operator, *([rng.choice("124")] if operator in ("Gt", "Lt") else []))


def meets(value, wanted):
    operator, values = wanted["operator"], wanted["values"]
    if operator in ("Gt", "Lt"):
        sign = 1 if operator == "Gt" else -1
        return (value or "").isdigit() and sign * (int(value) - int(values[0])) > 0
    if operator in ("In", "NotIn"):
        return (value in values) == (operator == "In")
    return (value is not None) == (operator == "Exists")


def parse_selector(text):
    forms = {
        r"!(\w)()": "DoesNotExist",
        r"(\w)()": "Exists",
        r"(\w)=(.*)": "In",
        r"(\w) notin \((.*)\)": "NotIn",
        r"(\w)>(.*)": "Gt",
        r"(\w)<(.*)": "Lt",
    }
    for piece in re.findall(r"(?:\(.*?\)|[^,])+", text):
        (wanted,) = (
            requirement(found[1], operator, *found[2].split(","))
            for form, operator in forms.items()
            if (found := re.fullmatch(form, piece))
        )
        yield wanted


EVERY_NODE = [dict(zip(KEYS, values)) for values in itertools.product(VALUES, repeat=len(KEYS))]
NODES_WITH = {
    (key, value): {i for i, node in enumerate(EVERY_NODE) if node[key] == value}
    for key in KEYS
    for value in VALUES
}


def nodes_that_meet(requirements):
    nodes = set(range(len(EVERY_NODE)))
    for each in requirements:
        nodes &= set().union(*(NODES_WITH[each["key"], v] for v in VALUES if meets(v, each)))
    return nodes


def random_daemon(rng):
    """Its requests, the members of its spec, and the nodes that it runs on."""
    selector = {rng.choice(KEYS): rng.choice(NAMED)} if rng.random() < 0.2 else {}
    terms = [
        [random_requirement(rng, rng.choice(KEYS)) for _ in range(rng.randint(1, 3))]
        for _ in range(rng.randint(0, 3))
    ]
    nodes = nodes_that_meet(requirement(key, "In", value) for key, value in selector.items())
    if terms:
        nodes &= set().union(*map(nodes_that_meet, terms))
    requests = {"cpu": rng.randint(0, 20), "memory": rng.randint(1, 20)}
    return requests, {"nodeSelector": selector, **(affinity(*terms) if terms else {})}, nodes


def test_random_pools_pay_what_brute_force_says():
    rng, uneven = random.Random(SEED), 0
    for _ in range(30):
        daemons = {f"d{i:02}": random_daemon(rng) for i in range(rng.randint(1, 24))}
        pools = {
            f"p{i}": [random_requirement(rng, key) for key in KEYS if rng.random() < 0.9]
            for i in range(6)
        }
        objects = [daemon_set(name, asks, **spec) for name, (asks, spec, _) in daemons.items()]
        objects += [node_pool(name, requirements=wanted) for name, wanted in pools.items()]
        for name, pool in estimate(objects)["nodePools"].items():
            unset = set(KEYS) - {each["key"] for each in pools[name]}
            absent = [requirement(key, "DoesNotExist") for key in unset]
            nodes = nodes_that_meet(pools[name] + absent)
            running = [f"default/{each}" for each, (*_, on) in daemons.items() if on & nodes]
            assert (pool["exact"], pool["daemonSets"]) == (True, running)
            for resource in "cpu", "memory":
                pays = {
                    node: sum(asks[resource] for asks, _, on in daemons.values() if node in on)
                    for node in nodes
                }
                least, most = min(pays.values()), max(pays.values())
                assert int(pool["minRequests"].get(resource, 0)) == least
                assert int(pool["requests"].get(resource, 0)) == most
                uneven += least < most
                if most > 0:
                    largest = pool["largestNode"][resource]
                    described = nodes & nodes_that_meet(parse_selector(largest["selector"]))
                    assert {pays[node] for node in described} == {most}
                    names = [each.removeprefix("default/") for each in largest["daemonSets"]]
                    assert sum(daemons[each][0][resource] for each in names) == most
    assert uneven > 200


def limits_for(daemons):
    result = run([node_pool("a"), *daemons], "-o", "json", "--strict")
    pool = json.loads(result.stdout)["nodePools"]["a"]
    assert (result.returncode, pool["exact"]) == (0, False)
    assert "an upper limit" in result.stderr
    return int(pool["minRequests"].get("cpu", 0)), int(pool["requests"]["cpu"])


def test_past_the_bound_on_the_search_the_figures_are_limits():
    """The labels form one long chain. A node with all of them runs every DaemonSet."""
    labels = [requirement(f"karpenter.k8s.aws/k{i:03}", "Exists") for i in range(601)]
    daemons = [daemon_set(f"d{i}", {"cpu": 1}, **affinity(labels[i:][:2])) for i in range(600)]
    assert limits_for(daemons) == (0, 600)


def test_a_daemon_set_too_large_to_check_counts_toward_the_most():
    selector = {f"k{i}": "a" for i in range(300)}
    huge = affinity(*[[requirement("k", "Exists")]] * 300)
    daemons = [
        daemon_set("a", {"cpu": 1}),
        daemon_set("b", {"cpu": 2}, nodeSelector=selector, **huge),
    ]
    assert limits_for(daemons) == (1, 3)

"""The scenarios and their builds. Times are in seconds, from the change that a scenario makes."""

import random
from dataclasses import dataclass
from itertools import accumulate

SHORTEST, LONGEST = 20, 70
AT_ONCE, TO_A_NODE = 35, 3
WARM_UP = 45


@dataclass(frozen=True)
class Scenario:
    title: str
    seconds: int
    drifts: bool
    load_after: float


SCENARIOS = {
    "drift": Scenario("The NodePool changes", 240, drifts=True, load_after=1),
    "drop": Scenario("Load drops to a third", 300, drifts=False, load_after=1 / 3),
}


@dataclass(frozen=True)
class Build:
    arrives: float
    lasts: float


def builds_of(scenario: Scenario, seed: int) -> list[Build]:
    """Poisson arrivals. The warm-up starts busy, with what is left of earlier builds."""
    chance, builds = random.Random(seed), []
    rate = AT_ONCE / ((SHORTEST + LONGEST) / 2)
    now = float(-WARM_UP - LONGEST)
    while (now := now + chance.expovariate(rate)) < scenario.seconds:
        ends = now + chance.uniform(SHORTEST, LONGEST)
        share = scenario.load_after if now >= 0 else 1
        if chance.random() < share and ends > -WARM_UP:
            arrives = max(now, -WARM_UP)
            builds.append(Build(arrives, ends - arrives))
    return builds


def nodes_needed(builds: list[Build]) -> int:
    """At the busiest moment after the change, if no build waited and every node were full."""
    steps = sorted([(b.arrives, 1) for b in builds] + [(b.arrives + b.lasts, -1) for b in builds])
    running = accumulate(step for _, step in steps)
    most = max(count for (when, _), count in zip(steps, running) if when >= 0)
    return -(-most // TO_A_NODE)

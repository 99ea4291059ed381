"""The cost of a watch event, in a small namespace and in a huge one."""

import time
from collections.abc import Callable

from . import sums
from .farm import Farm, Pod
from .figures import show, show_heading, show_ratio
from .process import Process, cpu_seconds, holdfast, peer, running

SMALL, HUGE = 902, 903
EVENTS_A_SECOND = 150


def churn(farm: Farm, pods: list[Pod]) -> int:
    """Replaces the oldest pods: each new one is added, starts to run, and sees an old one go."""
    etcd, events, began = farm.cluster.etcd, 0, time.monotonic()
    for pod in farm.new_pods(farm.scaled(500), pods[0].namespace):
        pods.append(pod)
        for mould in farm.starting, farm.held, None:
            time.sleep(max(began + events / EVENTS_A_SECOND - time.monotonic(), 0))
            if mould:
                etcd("put", key=pod.key, value=mould.cast(pod))
            else:
                etcd("deleterange", key=pods.pop(0).key)
            events += 1
    return events


def cost_of_churn(
    farm: Farm, process: Process, pods: list[Pod], wait_for: Callable[[sums.Sums], None]
) -> tuple[float, float]:
    """In microseconds for each event, until the sums are right again: its own, and the server's."""
    farm.settle()
    before = process.cpu(), cpu_seconds(farm.cluster.pid)
    events = churn(farm, pods)
    wait_for(sums.expected(pods))
    used = process.cpu() - before[0], cpu_seconds(farm.cluster.pid) - before[1]
    return used[0] * 10**6 / events, used[1] * 10**6 / events


def measure_one(
    farm: Farm, line: list[str], publisher: sums.Publisher, groups: list[list[Pod]]
) -> list[list[tuple[float, float]]]:
    expected = sums.expected(pod for pods in (farm.pods, *groups) for pod in pods)
    publisher.reset(farm.cluster, expected)
    costs: list[list[tuple[float, float]]] = [[] for _ in groups]
    with publisher.watched(farm.cluster) as wait_for, running(farm.cluster, line) as process:
        wait_for(expected)
        for _ in range(farm.runs):
            for pods, results in zip(groups, costs):
                results.append(cost_of_churn(farm, process, pods, wait_for))
    return costs


def measure(farm: Farm) -> None:
    farm.fill()
    groups = [farm.new_pods(farm.scaled(100), SMALL), farm.new_pods(farm.scaled(50_000), HUGE)]
    for pods in groups:
        farm.add_namespace(pods[0].namespace)
        farm.store(pods, farm.held)
    ours = measure_one(farm, holdfast(farm.cluster.kubeconfig), sums.STATUSES, groups)
    theirs = measure_one(farm, peer(farm.cluster.kubeconfig), sums.QUOTAS, groups)

    def own(costs: list[tuple[float, float]]) -> list[float]:
        return [each[0] for each in costs]

    show_heading(f"Churn: CPU for each watch event, at {EVENTS_A_SECOND} a second")
    for pods, our_costs, their_costs in zip(groups, ours, theirs):
        place = f"among {len(pods):,} pods"
        for name, costs in ("holdfast", our_costs), ("peer", their_costs):
            show(f"{place}: {name}", own(costs), "us")
            show(f"{place}: the API server, for {name}", [each[1] for each in costs], "us")
        show_ratio(f"{place}: peer / holdfast", own(their_costs), own(our_costs))
    show_ratio("holdfast: in the huge namespace / in the small", own(ours[1]), own(ours[0]))

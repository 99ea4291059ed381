"""The cost of a watch event, in a small namespace and in a huge one."""

import time
from collections.abc import Callable

from process import Process, cpu_seconds

from . import sums
from .dataset import Dataset, Pod
from .figures import HOLDFAST, Figures
from .programs import Programs

SMALL, HUGE = 902, 903
EVENTS_A_SECOND = 150


def churn(data: Dataset, pods: list[Pod]) -> int:
    """Replaces the oldest pods: each new one is added, starts to run, and sees an old one go."""
    etcd, events, began = data.etcd.call, 0, time.monotonic()
    for pod in data.new_pods(data.scaled(500), pods[0].namespace):
        pods.append(pod)
        for mould in data.starting, data.held, None:
            time.sleep(max(began + events / EVENTS_A_SECOND - time.monotonic(), 0))
            if mould:
                etcd("put", key=pod.key, value=mould.cast(pod))
            else:
                etcd("deleterange", key=pods.pop(0).key)
            events += 1
    return events


def cost_of_churn(
    data: Dataset, process: Process, pods: list[Pod], wait_for: Callable[[sums.Sums], None]
) -> tuple[float, float]:
    """In microseconds for each event, until the sums are right again: its own, and the server's."""
    data.settle()
    before = process.cpu(), cpu_seconds(data.api.pid)
    events = churn(data, pods)
    wait_for(sums.expected(pods))
    used = process.cpu() - before[0], cpu_seconds(data.api.pid) - before[1]
    return used[0] * 10**6 / events, used[1] * 10**6 / events


def measure(data: Dataset, programs: Programs) -> None:
    data.fill()
    groups = [data.new_pods(data.scaled(100), SMALL), data.new_pods(data.scaled(50_000), HUGE)]
    for pods in groups:
        data.add_namespace(pods[0].namespace)
        data.store(pods, data.held)
    figures = Figures()

    def follow(name: str, line: list[str], publisher: sums.Publisher, runs: int) -> None:
        expected = sums.expected(pod for pods in (data.pods, *groups) for pod in pods)
        publisher.reset(data.api, expected)
        with publisher.watched(data.api) as wait_for, programs.start(line) as process:
            wait_for(expected)
            for _ in range(runs):
                small, huge = costs = [cost_of_churn(data, process, g, wait_for) for g in groups]
                for pods, (own, server) in zip(groups, costs):
                    figures.add(f"among {len(pods):,} pods", name, own, "us")
                    figures.add(f"among {len(pods):,} pods: the API server's", name, server, "us")
                figures.add("in the huge namespace / the small", name, huge[0] / small[0], "times")

    for builds in programs.rounds():
        for build in builds:
            follow(build.name, programs.holdfast(build), sums.STATUSES, 1)
    follow("peer", programs.peer(), sums.QUOTAS, programs.runs)  # it is slow to start
    heading = f"Churn: CPU for each watch event, at {EVENTS_A_SECOND} a second"
    figures.show(heading, ("peer", HOLDFAST))

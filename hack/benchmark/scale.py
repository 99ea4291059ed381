"""How time and memory grow with the number of pods, and what a relist adds."""

from dataclasses import dataclass, field
from functools import partial

from . import sums
from .farm import Farm, spread
from .figures import show, show_heading, show_ratio
from .process import MEBIBYTE, holdfast, running
from .replay import replaying


@dataclass
class Size:
    pods: int
    cpu: list[float] = field(default_factory=list)
    peak: list[float] = field(default_factory=list)
    relist: list[float] = field(default_factory=list)


def replay(farm: Farm, size: Size, relist: bool) -> None:
    pod_at = partial(spread, count=size.pods, namespaces=farm.namespaces, nodes=farm.nodes)
    cluster, expected = farm.cluster, sums.expected(map(pod_at, range(size.pods)))
    sums.STATUSES.reset(cluster, expected)
    with (
        replaying(farm, size.pods, pod_at) as (server, kubeconfig),
        sums.STATUSES.watched(cluster) as wait_for,
        running(cluster, holdfast(kubeconfig)) as process,
    ):
        wait_for(expected)
        size.cpu.append(process.cpu())
        size.peak.append(process.memory())
        if relist:
            steady = process.memory("VmRSS")
            process.reset_peak()
            server.force_relist()
            size.relist.append(100 * (process.memory() / steady - 1))


def per_further_pod(more: list[float], fewer: list[float], pods: float) -> list[float]:
    return [(a - b) / pods for a, b in zip(more, fewer, strict=True)]


def measure(farm: Farm) -> None:
    farm.add_nodes(farm.scaled(5000))
    small, full, huge = sizes = [Size(farm.scaled(pods)) for pods in (30_000, 150_000, 1_500_000)]
    for _ in range(farm.runs):
        for size in sizes:
            replay(farm, size, relist=size is full)

    show_heading(f"Scale, replayed: {farm.namespaces:,} namespaces and {farm.nodes:,} nodes")
    for size in sizes:
        show(f"{size.pods:,} pods: CPU", size.cpu, "s")
        show(f"{size.pods:,} pods: peak memory", [each / MEBIBYTE for each in size.peak], "MiB")
    for fewer, more in (small, full), (full, huge):
        pods, step = more.pods - fewer.pods, f"for each further pod up to {more.pods:,}"
        show(f"memory {step}", per_further_pod(more.peak, fewer.peak, pods), "bytes")
        show(f"CPU {step}", per_further_pod(more.cpu, fewer.cpu, pods / 10**6), "us")
    for name, of_huge, of_full in ("CPU", huge.cpu, full.cpu), ("memory", huge.peak, full.peak):
        show_ratio(
            f"{name} per pod: at {huge.pods:,} / at {full.pods:,}",
            [each / huge.pods for each in of_huge],
            [each / full.pods for each in of_full],
        )
    show(f"a relist of {full.pods:,} pods: peak above steady memory", full.relist, "%")

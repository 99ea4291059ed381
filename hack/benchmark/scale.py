"""How time and memory grow with the number of pods, and what a relist adds."""

from dataclasses import dataclass
from functools import partial

from .dataset import Dataset, spread
from .figures import Figures
from .programs import Build, Programs
from .replay import Replay


@dataclass
class Run:
    pods: int
    cpu: float
    peak: int
    relist_growth: float = 0


def replay(data: Dataset, programs: Programs, build: Build, pods: int, relist: bool) -> Run:
    pod_at = partial(spread, count=pods, namespaces=data.namespaces, nodes=data.nodes)
    server = Replay(data, pods, pod_at)
    with server.added_up(programs, build) as process:
        run = Run(pods, process.cpu(), process.memory())
        if relist:
            steady = process.memory("VmRSS")
            process.reset_peak()
            server.force_relist()
            run.relist_growth = process.memory() / steady - 1
        return run


def record(figures: Figures, name: str, small: Run, full: Run, huge: Run) -> None:
    for run in small, full, huge:
        figures.add(f"{run.pods:,} pods: CPU", name, run.cpu, "s")
        figures.add(f"{run.pods:,} pods: peak memory", name, run.peak / 2**20, "MiB")
    for fewer, more in (small, full), (full, huge):
        pods, step = more.pods - fewer.pods, f"for each further pod up to {more.pods:,}"
        figures.add(f"memory {step}", name, (more.peak - fewer.peak) / pods, "bytes")
        figures.add(f"CPU {step}", name, (more.cpu - fewer.cpu) / pods * 10**6, "us")
    for cost, growth in ("CPU", huge.cpu / full.cpu), ("memory", huge.peak / full.peak):
        figure = f"{cost} per pod: at {huge.pods:,} / at {full.pods:,}"
        figures.add(figure, name, growth * full.pods / huge.pods, "times")
    figure = f"a relist of {full.pods:,} pods: peak above steady memory"
    figures.add(figure, name, 100 * full.relist_growth, "%")


def measure(data: Dataset, programs: Programs) -> None:
    data.add_nodes(data.scaled(5000))
    figures, sizes = Figures(), [data.scaled(pods) for pods in (30_000, 150_000, 1_500_000)]
    for builds in programs.rounds():
        for build in builds:
            runs = [replay(data, programs, build, pods, pods == sizes[1]) for pods in sizes]
            record(figures, build.name, *runs)
    figures.show(f"Scale, replayed: {data.namespaces:,} namespaces and {data.nodes:,} nodes")

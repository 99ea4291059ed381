"""From start to complete sums, with HoldPolicies and retiring on."""

import time

from api_client import PROTOBUF
from process import cpu_seconds

from . import sums
from .dataset import Dataset
from .features import RETIRE, every_feature
from .figures import HOLDFAST, Figures
from .programs import PATIENCE, Programs

VARIANTS: dict[str, list[str]] = {"": [], ", with --wire=json": ["--wire=json"]}

# Seconds of CPU, bytes at the peak, the API server's seconds of CPU, and elapsed seconds.
Costs = tuple[float, float, float, float]


def add_up(data: Dataset, programs: Programs, line: list[str], publisher: sums.Publisher) -> Costs:
    api, expected = data.api, sums.expected(data.pods)
    publisher.reset(api, expected)
    data.settle()
    with publisher.watched(api) as wait_for:
        began, server_before = time.monotonic(), cpu_seconds(api.pid)
        with programs.start(line) as process:
            wait_for(expected)
            elapsed, cpu, peak = time.monotonic() - began, process.cpu(), process.memory()
        data.settle()
        return cpu, peak, cpu_seconds(api.pid) - server_before, elapsed


def download(data: Dataset, programs: Programs) -> Costs:
    url = programs.url("/api/v1/pods?resourceVersion=0")
    began, server_before, peak = time.monotonic(), cpu_seconds(data.api.pid), 0
    with programs.start(programs.curl(f"-HAccept:{PROTOBUF}", "-o/dev/null", url)) as process:
        while not process.has_ended():
            peak = max(peak, process.memory())
            time.sleep(0.01)
        elapsed, cpu = time.monotonic() - began, process.cpu()
        process.await_success(PATIENCE)
    data.settle()
    return cpu, peak, cpu_seconds(data.api.pid) - server_before, elapsed


def compare(data: Dataset, programs: Programs) -> None:
    figures = Figures()

    def record(program: str, costs: Costs, variant: str = "") -> None:
        cpu, peak, server_cpu, elapsed = costs
        figures.add(f"CPU{variant}", program, cpu, "s")
        figures.add(f"peak memory{variant}", program, peak / 2**20, "MiB")
        figures.add(f"the API server's CPU{variant}", program, server_cpu, "s")
        figures.add(f"elapsed{variant}", program, elapsed, "s")

    for builds in programs.rounds():
        for variant, flags in VARIANTS.items():
            for build in builds:
                line = programs.holdfast(build, RETIRE, *flags)
                record(build.name, add_up(data, programs, line, sums.STATUSES), variant)
        record("peer", add_up(data, programs, programs.peer(), sums.QUOTAS))
        record("curl", download(data, programs))

    figures.show(
        f"Start: {len(data.pods):,} pods in {data.namespaces:,} namespaces, on {data.nodes:,} "
        f"nodes; {data.json_size:,} bytes each as JSON, {len(data.served.content):,} as protobuf",
        ("peer", HOLDFAST),
        (HOLDFAST, "curl"),
    )


def measure(data: Dataset, programs: Programs) -> None:
    data.fill()
    with every_feature(data):
        compare(data, programs)

"""From start to complete sums."""

import time
from dataclasses import dataclass, field

from . import sums
from .cluster import PROTOBUF
from .farm import Farm
from .figures import show, show_heading, show_ratio
from .process import MEBIBYTE, cpu_seconds, holdfast, peer, running


@dataclass
class Costs:
    cpu: list[float] = field(default_factory=list)
    memory: list[float] = field(default_factory=list)
    server_cpu: list[float] = field(default_factory=list)
    wall: list[float] = field(default_factory=list)

    def show(self, name: str) -> None:
        show(f"{name}: CPU", self.cpu, "s")
        show(f"{name}: peak memory", self.memory, "MiB")
        show(f"{name}: the API server's CPU", self.server_cpu, "s")
        show(f"{name}: elapsed", self.wall, "s")


def add_up(farm: Farm, line: list[str], publisher: sums.Publisher, costs: Costs) -> None:
    cluster, expected = farm.cluster, sums.expected(farm.pods)
    publisher.reset(cluster, expected)
    farm.settle()
    with publisher.watched(cluster) as wait_for:
        began, server_before = time.monotonic(), cpu_seconds(cluster.pid)
        with running(cluster, line) as process:
            wait_for(expected)
            costs.wall.append(time.monotonic() - began)
            costs.cpu.append(process.cpu())
            costs.memory.append(process.memory() / MEBIBYTE)
        farm.settle()
        costs.server_cpu.append(cpu_seconds(cluster.pid) - server_before)


def download(farm: Farm, costs: Costs) -> None:
    cluster, peak = farm.cluster, 0
    url = cluster.url("/api/v1/pods?resourceVersion=0")
    line = cluster.curl(f"-HAccept:{PROTOBUF}", "-o/dev/null", url)
    began, server_before = time.monotonic(), cpu_seconds(cluster.pid)
    with running(cluster, line) as process:
        while not process.has_ended():
            peak = max(peak, process.memory())
            time.sleep(0.01)
        costs.wall.append(time.monotonic() - began)
        costs.cpu.append(process.cpu())
        costs.memory.append(peak / MEBIBYTE)
        if process.popen.wait() != 0:
            raise RuntimeError(f"curl failed: {process.log.read_text()}")
    farm.settle()
    costs.server_cpu.append(cpu_seconds(cluster.pid) - server_before)


def measure(farm: Farm) -> None:
    farm.fill()
    ours, as_json, theirs, floor = Costs(), Costs(), Costs(), Costs()
    kubeconfig = farm.cluster.kubeconfig
    for _ in range(farm.runs):
        add_up(farm, holdfast(kubeconfig), sums.STATUSES, ours)
        add_up(farm, holdfast(kubeconfig, "--wire=json"), sums.STATUSES, as_json)
        add_up(farm, peer(kubeconfig), sums.QUOTAS, theirs)
        download(farm, floor)

    show_heading(
        f"Start: {len(farm.pods):,} pods in {farm.namespaces:,} namespaces, on {farm.nodes:,} "
        f"nodes; {farm.json_size:,} bytes each as JSON, {len(farm.served.content):,} as protobuf"
    )
    ours.show("holdfast")
    as_json.show("holdfast --wire=json")
    theirs.show("peer")
    floor.show("curl")
    show_ratio("peak memory: peer / holdfast", theirs.memory, ours.memory)
    show_ratio("CPU: peer / holdfast", theirs.cpu, ours.cpu)
    show_ratio("CPU: holdfast / curl", ours.cpu, floor.cpu)
    show_ratio(
        "the API server's CPU: for holdfast / for the peer", ours.server_cpu, theirs.server_cpu
    )

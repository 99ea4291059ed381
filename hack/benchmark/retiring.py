"""What --retire adds to memory and to the cost of a watch event, in a large cluster."""

import time
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from relay import Exchange
from waiting import until

from . import objects, sums
from .dataset import Dataset, Pod, in_parallel, spread
from .features import RETIRE, node_claims
from .overhead import Overhead
from .programs import Programs
from .replay import Replay

WITH, WITHOUT = "with --retire", "without"
FLAGS = {WITHOUT: list[str](), WITH: [RETIRE, "--retire-delay=1s"]}

# One node in so many. With those that have drifted they stay under the budget, so there is always
# a decision to make.
UNDERUSED = 20


def uneven(number: int, count: int, namespaces: int, nodes: int) -> Pod:
    """An underused node keeps three of its pods, and the nodes after it get the others."""
    pod, layer = spread(number, count, namespaces, nodes), number // nodes
    if pod.node % UNDERUSED or layer < 3:
        return pod
    return replace(pod, node=(pod.node + 1 + layer % (UNDERUSED - 1)) % nodes)


class Cluster(Replay):
    """Notes the nodes that holdfast patches."""

    def __init__(self, data: Dataset, pods: list[Pod]) -> None:
        super().__init__(data, len(pods), pods.__getitem__)
        self.patched: set[str] = set()

    def intercept(self, exchange: Exchange) -> bool:
        if exchange.command == "PATCH" and exchange.resource == "nodes":
            self.patched.add(urlsplit(exchange.path).path.split("/")[-1])
        return super().intercept(exchange)

    def await_closings(self) -> None:
        def have_stopped() -> bool:
            before = len(self.patched)
            time.sleep(3)
            return len(self.patched) == before > 0

        until(have_stopped, patience=120)

    def restore_nodes(self) -> None:
        def restore(name: str) -> None:
            self.api.delete(f"/api/v1/nodes/{name}")
            self.api.create("/api/v1/nodes", objects.node(name))

        in_parallel(restore, self.patched)


def run(data: Dataset, programs: Programs, pods: list[Pod], overhead: Overhead, name: str) -> None:
    server, before = Cluster(data, pods), sums.expected(pods)
    sums.STATUSES.reset(data.api, before)
    with server.serving() as kubeconfig, sums.STATUSES.watched(data.api) as wait_for:
        line = programs.holdfast(programs.builds[0], *FLAGS[name], kubeconfig=kubeconfig)
        with programs.start(line) as process:
            assert server.watching.wait(60), process.log()[-4000:]
            wait_for(before)
            if name == WITH:
                server.await_closings()
            data.settle()
            overhead.measure_events(name, server, process, wait_for)
            overhead.figures.add("nodes patched", name, len(server.patched))
    server.restore_nodes()


def measure(data: Dataset, programs: Programs) -> None:
    data.add_nodes(data.scaled(5000))
    count = data.scaled(150_000)
    pods = [uneven(number, count, data.namespaces, data.nodes) for number in range(count)]
    overhead = Overhead(data, pods, WITH, WITHOUT)
    heading = f"Retiring, replayed: {count:,} pods on {data.nodes:,} nodes"
    with node_claims(data):
        overhead.compare(heading, programs.runs, partial(run, data, programs, pods, overhead))

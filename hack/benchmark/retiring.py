"""What --retire adds to memory and to the cost of a watch event, in a large cluster."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import urlsplit

from control_plane import ControlPlane
from relay import Exchange
from waiting import until

from . import objects, sums
from .churn import EVENTS_A_SECOND
from .dataset import Dataset, Pod, in_parallel, spread
from .figures import Figures
from .programs import Programs
from .replay import Replay

WITH, WITHOUT = "with --retire", "without"
FLAGS = {WITHOUT: list[str](), WITH: ["--retire=drifted,underused", "--retire-delay=1s"]}

# One node in so many. Together they stay under the budget, so there is always a decision to make.
UNDERUSED, DRIFTED = 20, 50

CLAIMS = "/apis/karpenter.sh/v1/nodeclaims"


def uneven(number: int, count: int, namespaces: int, nodes: int) -> Pod:
    """An underused node keeps three of its pods, and the nodes after it get the others."""
    pod, layer = spread(number, count, namespaces, nodes), number // nodes
    if pod.node % UNDERUSED or layer < 3:
        return pod
    return replace(pod, node=(pod.node + 1 + layer % (UNDERUSED - 1)) % nodes)


def add_claims(api: ControlPlane, nodes: int) -> None:
    api.create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", objects.CLAIM_CRD)
    until(lambda: api.get(CLAIMS) is not None)
    claims = (objects.claim(number, drifted=number % DRIFTED == 1) for number in range(nodes))
    in_parallel(partial(api.create, CLAIMS), claims)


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


def turnover(pods: list[Pod], first_number: int, count: int) -> Iterator[tuple[str, Pod]]:
    """As in the churn part, a new pod is added and changes, and the oldest goes. Updates `pods`."""
    for number in range(first_number, first_number + count):
        old = pods.pop(0)
        pods.append(new := replace(old, number=number))
        yield from [("ADDED", new), ("MODIFIED", new), ("DELETED", old)]


def run(data: Dataset, programs: Programs, pods: list[Pod], name: str, figures: Figures) -> None:
    server, before = Cluster(data, pods), sums.expected(pods)
    busy = [pod for pod in pods if pod.namespace == 0]
    events = list(turnover(busy, len(pods), data.scaled(1000)))
    sums.STATUSES.reset(data.api, before)
    with server.serving() as kubeconfig, sums.STATUSES.watched(data.api) as wait_for:
        line = programs.holdfast(programs.builds[0], *FLAGS[name], kubeconfig=kubeconfig)
        with programs.start(line) as process:
            assert server.watching.wait(60), process.log()[-4000:]
            wait_for(before)
            if name == WITH:
                server.await_closings()
            data.settle()
            cpu = process.cpu()
            server.send(events, EVENTS_A_SECOND)
            wait_for(sums.expected(busy))
            each = (process.cpu() - cpu) * 10**6 / len(events)
            figures.add("CPU for each event", name, each, "us")
            figures.add("CPU before the events", name, cpu, "s")
            figures.add("peak memory", name, process.memory() / 2**20, "MiB")
            figures.add("nodes patched", name, len(server.patched))
    server.restore_nodes()


def measure(data: Dataset, programs: Programs) -> None:
    data.add_nodes(data.scaled(5000))
    add_claims(data.api, data.nodes)
    figures, count = Figures(), data.scaled(150_000)
    pods = [uneven(number, count, data.namespaces, data.nodes) for number in range(count)]
    for turn in range(programs.runs):
        for name in (WITHOUT, WITH) if turn % 2 else (WITH, WITHOUT):
            run(data, programs, pods, name, figures)
        peaks = figures.values["peak memory", "MiB"]
        figures.add("memory added", WITH, peaks[WITH][-1] - peaks[WITHOUT][-1], "MiB")
    figures.show(f"Retiring, replayed: {count:,} pods on {data.nodes:,} nodes", (WITH, WITHOUT))

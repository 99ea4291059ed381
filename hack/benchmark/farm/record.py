"""Keeps account of a run's nodes and builds, and writes its timeline and its list of events."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean
from typing import Any, NamedTuple, TextIO

from . import karpenter
from .plan import Result

RETIRING, DISRUPTED = "holdfast.sh/retiring", "karpenter.sh/disrupted"


@dataclass(frozen=True)
class Node:
    drifts: bool
    closed_as: str | None
    leaving: bool

    @property
    def marks(self) -> str:
        return "c" * (self.closed_as is not None) + "x" * self.leaving


def read_node(item: Any) -> Node:
    taints = {each["key"]: each.get("value", "") for each in item["spec"].get("taints", [])}
    return Node(
        drifts=item["metadata"]["labels"].get(karpenter.IMAGE) == karpenter.OLD,
        closed_as=taints.get(RETIRING),
        leaving=DISRUPTED in taints or "deletionTimestamp" in item["metadata"],
    )


class Sample(NamedTuple):
    second: int
    nodes: int
    old: int
    closed: int
    leaving: int
    empty: int
    running: int
    pending: int
    killed: int


class Record:
    """The warm-up, when the clock is below zero, is in the files but in no figure."""

    def __init__(self, clock: Callable[[], float], timeline: TextIO, events: TextIO) -> None:
        self.clock, self.timeline, self.events = clock, timeline, events
        self.nodes: dict[str, Node] = {}
        self.pending: dict[str, float] = {}  # since when
        self.running: dict[str, str] = {}  # on which node
        self.samples: list[Sample] = []
        self.waits: list[float] = []
        self.replaced_at: list[float] = []
        self.killed = self.closings = self.reopenings = self.peak_nodes = self.peak_closed = 0
        print(*Sample._fields, "builds on each node", sep="\t", file=timeline, flush=True)

    @property
    def counts(self) -> bool:
        return self.clock() >= 0

    def note(self, text: str) -> None:
        print(f"{self.clock():6.1f} {text}", file=self.events, flush=True)

    def builds_on(self, node: str) -> list[str]:
        return [build for build, place in self.running.items() if place == node]

    def build_arrived(self, build: str) -> None:
        self.pending[build] = self.clock()

    def build_started(self, build: str, node: str) -> None:
        arrived = self.pending.pop(build)
        self.running[build] = node
        if arrived >= 0:
            self.waits.append(self.clock() - arrived)
        self.note(f"{build} starts on {node} after {self.clock() - arrived:.1f} s")

    def build_ended(self, build: str, killed: bool) -> None:
        self.killed += killed and self.counts
        self.pending.pop(build, None)
        node = self.running.pop(build, "no node")
        self.note(f"{build} {'is killed' if killed else 'ends'} on {node}")

    def node_changed(self, name: str, node: Node) -> None:
        before, self.nodes[name] = self.nodes.get(name), node
        if not before:
            self.note(f"{name} joins")
            before = Node(node.drifts, closed_as=None, leaving=False)
        builds = f"with {len(self.builds_on(name))} builds"
        if node.closed_as is not None and before.closed_as is None:
            self.closings += self.counts
            self.note(f"{name} is closed as {node.closed_as}, {builds}")
        if node.closed_as is None and before.closed_as is not None:
            self.reopenings += self.counts
            self.note(f"{name} is reopened, {builds}")
        if node.leaving != before.leaving:
            self.note(f"{name} is {'taken' if node.leaving else 'let go'} by Karpenter, {builds}")
        self.raise_peaks()

    def node_gone(self, name: str) -> None:
        if self.nodes.pop(name).drifts and self.counts:
            self.replaced_at.append(self.clock())
        self.note(f"{name} is gone")

    def closed(self) -> int:
        return sum(node.closed_as is not None for node in self.nodes.values())

    def raise_peaks(self) -> None:
        if self.counts:
            self.peak_nodes = max(self.peak_nodes, len(self.nodes))
            self.peak_closed = max(self.peak_closed, self.closed())

    def sample(self, second: int) -> None:
        """In the last column the oldest node is first; c is closed, and x is leaving."""
        loads = [(len(self.builds_on(name)), node) for name, node in self.nodes.items()]
        sample = Sample(
            second=second,
            nodes=len(loads),
            old=sum(node.drifts for _, node in loads),
            closed=self.closed(),
            leaving=sum(node.leaving for _, node in loads),
            empty=sum(not builds for builds, _ in loads),
            running=len(self.running),
            pending=len(self.pending),
            killed=self.killed,
        )
        picture = (f"{builds}{node.marks}" for builds, node in loads)
        print(*sample, " ".join(picture), sep="\t", file=self.timeline, flush=True)
        if second >= 0:
            self.samples.append(sample)
            self.raise_peaks()

    def result(self, lateness: float, cores: float) -> Result:
        """A build that still has no node counts with its wait so far."""
        return Result(
            killed=self.killed,
            waits=self.waits + [self.clock() - since for since in self.pending.values()],
            drifted=len(self.replaced_at) + self.samples[-1].old,
            replaced_at=self.replaced_at,
            first_nodes=self.samples[0].nodes,
            peak_nodes=self.peak_nodes,
            mean_nodes=mean(sample.nodes for sample in self.samples),
            mean_running=mean(sample.running for sample in self.samples),
            peak_closed=self.peak_closed,
            closings=self.closings,
            reopenings=self.reopenings,
            lateness=lateness,
            cores=cores,
        )

"""What HoldPolicies add to memory and to the cost of a watch event, and what an edit stalls."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from queue import Empty, Queue
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from api_client import CRDS, JSON
from checkout import MANIFESTS, objects_in
from control_plane import ControlPlane
from process import Process
from relay import Exchange
from waiting import until

from . import objects, sums
from .dataset import Dataset, Pod, in_parallel, spread
from .figures import Figures
from .overhead import Overhead
from .programs import PATIENCE, Programs
from .replay import Replay, watch_event

WITH, WITHOUT = "with policies", "without"
POLICIES = "/apis/holdfast.sh/v1/holdpolicies"
COUNT = 200
NO_SUCH_NODE = 9999

# None of them changes a verdict, so that both runs make the same writes to pods.
AGENTS = {"matchLabels": {"jenkins": "agent"}}
LINUX = {"matchLabels": {"kubernetes.io/os": "linux"}}
FOR_ALL: list[dict[str, Any]] = [
    {"effect": "Limit", "stuckAfter": "1h", "podSelector": AGENTS},
    {"effect": "Hold", "ownerKinds": ["Job"]},
    {"effect": "Lift", "until": "2099-01-01", "nodeSelector": {"matchLabels": {"patch": "due"}}},
]
FOR_A_TEAM: list[dict[str, Any]] = [
    {"effect": "Limit", "duration": "36500d", "podSelector": AGENTS, "nodeSelector": LINUX},
    {"effect": "Hold", "podSelector": AGENTS, "allowWindows": ["0 2 29 feb * for 1h"]},
]


def policy(number: int, namespaces: int) -> dict[str, Any]:
    """The first few cover every namespace. The rest share them out, so each has one more."""
    spec: dict[str, Any] = {**FOR_ALL[number % len(FOR_ALL)], "namespaceSelector": {}}
    if number >= len(FOR_ALL):
        team = range(number - len(FOR_ALL), max(namespaces, COUNT), COUNT - len(FOR_ALL))
        names = [objects.namespace_name(each) for each in team]
        by_name = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": names}
        spec = {**FOR_A_TEAM[number % 2], "namespaceSelector": {"matchExpressions": [by_name]}}
    head = {"apiVersion": "holdfast.sh/v1", "kind": "HoldPolicy"}
    return {**head, "metadata": {"name": f"policy-{number}"}, "spec": spec}


def install_crd(api: ControlPlane) -> None:
    (crd,) = objects_in((MANIFESTS / "chart/files/hold-policy-crd.yaml").read_text())
    api.create(CRDS, crd)
    until(lambda: api.get(POLICIES) is not None)


class Cluster(Replay):
    """Also keeps the namespaces' statuses, swallows Events, and notes when each hold arrives."""

    def __init__(self, data: Dataset, pods: list[Pod]) -> None:
        super().__init__(data, len(pods), pods.__getitem__)
        self.holds, self.echoes = Queue[tuple[str, float]](), Queue[bytes]()
        self.versions, self.written_at = count(2), time.monotonic()
        self.published: dict[str, list[Any]] = {}

    def intercept(self, exchange: Exchange) -> bool:
        path = urlsplit(exchange.path).path
        if exchange.command == "PATCH" and exchange.resource == "pods":
            self.holds.put((path.split("/")[-1], time.monotonic()))
            return exchange.refuse(404)
        if path.endswith("/events"):
            self.written_at = time.monotonic()
            return exchange.answer(201, JSON, b'{"metadata": {"resourceVersion": "1"}}')
        if path.endswith("/holdfast-status"):
            return exchange.answer(200, JSON, self.store_status(json.loads(exchange.body)))
        if path == "/api/v1/configmaps" and exchange.is_watch:
            return exchange.stream(200, JSON, self.watch_statuses())
        if path == "/api/v1/configmaps":
            empty = {"metadata": {"resourceVersion": str(next(self.versions))}, "items": []}
            return exchange.answer(200, JSON, json.dumps(empty).encode())
        return super().intercept(exchange)

    def store_status(self, status: Any) -> bytes:
        metadata, self.written_at = status["metadata"], time.monotonic()
        metadata["resourceVersion"] = str(next(self.versions))
        figures = [sums.thousandths(status["data"][each]) for each in sums.NAMES]
        self.published[metadata["namespace"]] = figures
        self.echoes.put(json.dumps({"type": "MODIFIED", "object": status}).encode() + b"\n")
        return json.dumps({"metadata": metadata}).encode()

    def watch_statuses(self) -> Iterator[bytes]:
        with suppress(Empty):
            while True:
                yield self.echoes.get(timeout=20)

    def await_sums(self, expected: sums.Sums) -> None:
        until(lambda: {n: self.published.get(n) for n in expected} == expected, patience=PATIENCE)

    def await_quiet(self) -> None:
        until(lambda: time.monotonic() > self.written_at + 6, patience=PATIENCE)


def longest_hold(data: Dataset, server: Cluster, numbers: Iterator[int], edit: Any) -> float:
    """New pods come one after another around the edit, so one of them meets any stall whole."""
    longest, start = 0.0, time.monotonic()
    editing = Thread(target=server.api.merge, args=(f"{POLICIES}/policy-2", {"spec": edit}))
    while (began := time.monotonic()) < start + 5 or editing.is_alive():
        pod = Pod(next(numbers), 0, NO_SUCH_NODE)
        server.events.put(watch_event("ADDED", data.served_unheld.cast(pod)))
        if longest == 0:
            editing.start()
        while (hold := server.holds.get(timeout=PATIENCE))[0] != objects.pod_name(pod.number):
            pass
        longest = max(longest, hold[1] - began)
        server.events.put(watch_event("DELETED", data.served_unheld.cast(pod)))
        time.sleep(0.01)
    return longest * 1000


def measure_edits(data: Dataset, server: Cluster, process: Process, figures: Figures) -> None:
    """The second makes the Lift select every pod but the new ones, whose node is unknown."""
    numbers = count(9_000_000)
    lift_all = {"nodeSelector": {"matchLabels": {"patch": None, "kubernetes.io/os": "linux"}}}
    edits = {"changes no verdict": {"reason": "edited"}, "lifts every hold": lift_all}
    for number, (name, edit) in enumerate(edits.items(), COUNT + 1):
        longest = longest_hold(data, server, numbers, edit)
        assert process.log().count("hold policy") == number, "the edit came too late to count"
        figures.add(f"slowest new hold, around an edit that {name}", WITH, longest, "ms")


def run(data: Dataset, programs: Programs, pods: list[Pod], overhead: Overhead, name: str) -> None:
    server, before = Cluster(data, pods), sums.expected(pods)
    data.api.delete(POLICIES)
    if name == WITH:
        policies = (policy(number, data.namespaces) for number in range(COUNT))
        in_parallel(partial(data.api.create, POLICIES), policies)
    with server.serving() as kubeconfig:
        line = programs.holdfast(programs.builds[0], kubeconfig=kubeconfig)
        with programs.start(line) as process:
            server.await_sums(before)
            server.await_quiet()
            overhead.measure_events(name, server, process, server.await_sums)
            if name == WITH:
                measure_edits(data, server, process, overhead.figures)


def measure(data: Dataset, programs: Programs) -> None:
    in_parallel(data.add_namespace, range(data.namespaces, data.scaled(5000)))
    data.namespaces = data.scaled(5000)
    install_crd(data.api)
    total = data.scaled(150_000)
    pods = [spread(number, total, data.namespaces, data.nodes) for number in range(total)]
    overhead = Overhead(data, pods, WITH, WITHOUT)
    heading = f"HoldPolicies, replayed: {total:,} pods in {data.namespaces:,} namespaces"
    overhead.compare(heading, programs.runs, partial(run, data, programs, pods, overhead))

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

from api_client import JSON
from process import Process
from relay import Exchange
from waiting import until

from . import objects, sums
from .dataset import Dataset, Pod, in_parallel, spread
from .features import POLICIES, add_policies, policy_crd
from .figures import Figures
from .overhead import Overhead
from .programs import PATIENCE, Programs
from .replay import Replay, watch_event

WITH, WITHOUT = "with policies", "without"
COUNT = 200
NO_SUCH_NODE = 9999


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
        add_policies(data, COUNT)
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
    total = data.scaled(150_000)
    pods = [spread(number, total, data.namespaces, data.nodes) for number in range(total)]
    overhead = Overhead(data, pods, WITH, WITHOUT)
    heading = f"HoldPolicies, replayed: {total:,} pods in {data.namespaces:,} namespaces"
    with policy_crd(data.api):
        overhead.compare(heading, programs.runs, partial(run, data, programs, pods, overhead))

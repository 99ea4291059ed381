"""Waits for holdfast or the peer to publish each namespace's sums, and checks them."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from . import objects
from .cluster import Cluster
from .farm import Pod, in_parallel

NAMES = ["pods", "requests.cpu", "requests.memory"]
UNITS = {"m": 1, "": 1000, "k": 10**6, "M": 10**9} | {
    f"{letter}i": 1000 * 1024 ** (power + 1) for power, letter in enumerate("KMGTP")
}

# By namespace, in thousandths and in the order of NAMES.
Sums = dict[str, list[int]]


def expected(pods: Iterable[Pod]) -> Sums:
    sums: Sums = {}
    for pod in pods:
        each = sums.setdefault(objects.namespace_name(pod.namespace), [0, 0, 0])
        each[0] += 1000
        each[1] += pod.millicores + objects.SIDECAR_MILLICORES
        each[2] += objects.POD_MEBIBYTES * UNITS["Mi"]
    return sums


def thousandths(quantity: str) -> int:
    ((digits, unit),) = re.findall(r"(\d+)(\D*)", quantity)
    return int(digits) * UNITS[unit]


def forget_statuses(cluster: Cluster, _: Iterable[str]) -> None:
    for item in cluster.get("/api/v1/configmaps?labelSelector=app.kubernetes.io/managed-by")[
        "items"
    ]:
        namespace, name = item["metadata"]["namespace"], item["metadata"]["name"]
        cluster.call("DELETE", f"/api/v1/namespaces/{namespace}/configmaps/{name}")


def renew_quotas(cluster: Cluster, namespaces: Iterable[str]) -> None:
    def renew(namespace: str) -> None:
        quotas = f"/api/v1/namespaces/{namespace}/resourcequotas"
        quota = {"metadata": {"name": "sums"}, "spec": {"hard": dict.fromkeys(NAMES, "1E")}}
        cluster.call("DELETE", quotas)
        cluster.call("POST", quotas, quota)

    in_parallel(renew, namespaces)


@dataclass(frozen=True)
class Publisher:
    path: str
    reset: Callable[[Cluster, Iterable[str]], None]
    read: Callable[[Any], dict[str, str]]

    @contextmanager
    def watched(self, cluster: Cluster) -> Iterator[Callable[[Sums], None]]:
        """Gives a function that returns once just those sums have been published."""
        published: Sums = {}
        with cluster.watch(self.path) as events:

            def wait_for(sums: Sums) -> None:
                wrong = {name for name in sums if published.get(name) != sums[name]}
                while wrong:
                    item = next(events)[1]["object"]
                    name, figures = item["metadata"]["namespace"], self.read(item)
                    published[name] = [thousandths(figures.get(each, "0")) for each in NAMES]
                    wrong.discard(name)
                    if published[name] != sums.get(name, published[name]):
                        wrong.add(name)

            yield wait_for


STATUSES = Publisher(
    "/api/v1/configmaps?fieldSelector=metadata.name=holdfast-status",
    forget_statuses,
    lambda item: dict(item["data"]),
)
QUOTAS = Publisher(
    "/api/v1/resourcequotas", renew_quotas, lambda item: dict(item["status"].get("used", {}))
)

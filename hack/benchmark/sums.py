"""Waits for holdfast or the peer to publish each namespace's sums, and checks them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from control_plane import ControlPlane
from quantities import value_of

from . import objects
from .dataset import Pod, in_parallel

NAMES = ["pods", "requests.cpu", "requests.memory"]

# By namespace, in thousandths and in the order of NAMES.
Sums = dict[str, list[int]]


def expected(pods: Iterable[Pod]) -> Sums:
    sums: Sums = {}
    for pod in pods:
        each = sums.setdefault(objects.namespace_name(pod.namespace), [0, 0, 0])
        each[0] += 1000
        each[1] += pod.millicores + objects.SIDECAR_MILLICORES
        each[2] += objects.POD_MEBIBYTES * 2**20 * 1000
    return sums


def thousandths(quantity: str) -> Fraction:
    return 1000 * value_of(quantity)


def forget_statuses(api: ControlPlane, _: Iterable[str]) -> None:
    for item in api.get("/api/v1/configmaps?labelSelector=app.kubernetes.io/managed-by")["items"]:
        namespace, name = item["metadata"]["namespace"], item["metadata"]["name"]
        api.delete(f"/api/v1/namespaces/{namespace}/configmaps/{name}")


def renew_quotas(api: ControlPlane, namespaces: Iterable[str]) -> None:
    def renew(namespace: str) -> None:
        quotas = f"/api/v1/namespaces/{namespace}/resourcequotas"
        quota = {"metadata": {"name": "sums"}, "spec": {"hard": dict.fromkeys(NAMES, "1E")}}
        api.delete(quotas)
        api.create(quotas, quota)

    in_parallel(renew, namespaces)


@dataclass(frozen=True)
class Publisher:
    path: str
    reset: Callable[[ControlPlane, Iterable[str]], None]
    read: Callable[[Any], dict[str, str]]

    @contextmanager
    def watched(self, api: ControlPlane) -> Iterator[Callable[[Sums], None]]:
        """Gives a function that returns once just those sums have been published."""
        published: dict[str, Sequence[Fraction | int]] = {}
        with api.watch(self.path) as events:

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

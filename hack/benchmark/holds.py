"""How soon a new pod is held, alone and during a backfill, and how fast a backfill goes."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

from . import objects
from .cluster import METADATA
from .farm import Farm, Pod
from .figures import percentile, show, show_heading, show_ratio
from .process import Process, cpu_seconds, holdfast, running, until

QUIET, BUSY = 900, 901
PATCH_TYPE = "application/json-patch+json"
PATCH = [{"op": "add", "path": "/metadata/annotations", "value": objects.HOLD}]
INTERVAL = 0.1  # between new pods


def pods_path(namespace: int) -> str:
    return f"/api/v1/namespaces/{objects.namespace_name(namespace)}/pods"


def path_of(pod: Pod) -> str:
    return f"{pods_path(pod.namespace)}/{objects.pod_name(pod.number)}"


def create(farm: Farm, namespace: int) -> Pod:
    (pod,) = farm.new_pods(1, namespace)
    names = f"{pod.number:07}", "new", objects.node_name(pod.node)
    farm.cluster.call("POST", pods_path(namespace), objects.pod(*names, pod.millicores, held=False))
    return pod


def times_to_hold(farm: Farm, namespace: int, enough: Callable[[int], bool]) -> list[float]:
    """In milliseconds, from each new pod's first event to the one that shows its hold."""
    pods: list[Pod] = []
    seen: dict[str, float] = {}
    times: list[float] = []
    with farm.cluster.watch(f"{pods_path(namespace)}?labelSelector=team=new", METADATA) as events:
        while not pods or not enough(len(pods)):
            pods.append(create(farm, namespace))
            time.sleep(INTERVAL)
        while len(times) < len(pods):
            arrived, event = next(events)
            metadata = event["object"]["metadata"]
            first = seen.setdefault(metadata["name"], arrived)
            if metadata.get("annotations") == objects.HOLD:
                times.append(1000 * (arrived - first))
    farm.remove(pods)
    return times


def time_bare_patch(farm: Farm) -> float:
    pod = create(farm, QUIET)
    began = time.monotonic()
    farm.cluster.call("PATCH", path_of(pod), PATCH, PATCH_TYPE, METADATA)
    taken = 1000 * (time.monotonic() - began)
    time.sleep(INTERVAL)
    farm.remove([pod])
    return taken


@contextmanager
def controller(farm: Farm, *flags: str) -> Iterator[Process]:
    with running(farm.cluster, holdfast(farm.cluster.kubeconfig, *flags)) as process:
        process.await_log("msg=synced")
        farm.settle()
        yield process


def set_policy(farm: Farm, value: str) -> None:
    edit = {"metadata": {"annotations": {objects.KEY: value}}}
    path = f"/api/v1/namespaces/{objects.namespace_name(BUSY)}"
    farm.cluster.call("PATCH", path, edit, "application/merge-patch+json")


@contextmanager
def backfill(farm: Farm, pods: list[Pod], *flags: str) -> Iterator[Callable[[], bool]]:
    """Sets one off, and gives a function that says whether it is over."""
    set_policy(farm, "false")
    farm.store(pods, farm.unheld)
    with controller(farm, *flags) as process:
        set_policy(farm, "true")
        yield (
            lambda: (
                process.log.read_text().count("msg=held") >= len(pods)
                and (
                    process.metric('holdfast_time_to_hold_seconds_count{pods="existing"}')
                    >= len(pods)
                )
            )
        )


def patch_in_parallel(farm: Farm, pods: list[Pod]) -> None:
    urls = "".join(f"url = {farm.cluster.url(path_of(pod))}\n" for pod in pods)
    headers = f"-HContent-Type:{PATCH_TYPE}", f"-HAccept:{METADATA}"
    options = "--parallel", "--parallel-max", "32", "--fail-early", "--noproxy", "*", "-K-"
    line = farm.cluster.curl(*options, *headers, "-XPATCH", f"-d{json.dumps(PATCH)}")
    subprocess.run(line, input=urls.encode(), stdout=subprocess.DEVNULL, check=True)


@contextmanager
def timed(farm: Farm, pods: int, rates: list[float], server: list[float]) -> Iterator[None]:
    began, before = time.monotonic(), cpu_seconds(farm.cluster.pid)
    yield
    rates.append(pods / (time.monotonic() - began))
    server.append(1000 * (cpu_seconds(farm.cluster.pid) - before) / pods)


def measure_latency(farm: Farm) -> None:
    count, ours, bare = farm.scaled(100), [], []
    for _ in range(farm.runs):
        with controller(farm):
            ours.append(median(times_to_hold(farm, QUIET, lambda made: made == count)))
        bare.append(median(time_bare_patch(farm) for _ in range(count)))
    show_heading(f"Time to hold: the median of {count:,} new pods")
    show("from pod seen to hold seen", ours, "ms")
    show("a bare PATCH", bare, "ms")
    show_ratio("holdfast / bare", ours, bare)


def measure_backfill(farm: Farm) -> None:
    pods = farm.new_pods(farm.scaled(10_000), BUSY)
    slowest: list[float] = []
    rates: tuple[list[float], list[float]] = [], []
    server: tuple[list[float], list[float]] = [], []
    for _ in range(farm.runs):
        with backfill(farm, pods) as is_over:
            slowest.append(percentile(times_to_hold(farm, BUSY, lambda _: is_over()), 0.99))
        with (
            backfill(farm, pods, "--qps=0") as is_over,
            timed(farm, len(pods), rates[0], server[0]),
        ):
            until(is_over)
        farm.store(pods, farm.unheld)
        with timed(farm, len(pods), rates[1], server[1]):
            patch_in_parallel(farm, pods)
    farm.remove(pods)

    show_heading(f"Backfill: {len(pods):,} pods in one namespace")
    show("a new pod meanwhile, at the 99th percentile", slowest, "ms")
    for i, name in enumerate(["holdfast --qps=0", "bare PATCHes, 32 at once"]):
        show(f"{name}: rate", rates[i], "/s")
        show(f"{name}: the API server's CPU for each", server[i], "ms")
    show_ratio("rate: holdfast / bare", *rates)


def measure(farm: Farm) -> None:
    farm.fill()
    farm.add_namespace(QUIET)
    farm.add_namespace(BUSY, holding=False)
    measure_latency(farm)
    measure_backfill(farm)

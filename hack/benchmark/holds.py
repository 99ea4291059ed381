"""How soon a new pod is held, alone and during a backfill, and how fast a backfill goes."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from statistics import median

from endpoint import Endpoint
from process import Process, cpu_seconds
from waiting import until

from . import objects
from .dataset import Dataset, Pod
from .figures import HOLDFAST, Figures, percentile
from .programs import PATIENCE, Build, Programs

QUIET, BUSY = 900, 901
METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
PATCH_TYPE = "application/json-patch+json"
PATCH = [{"op": "add", "path": "/metadata/annotations", "value": objects.HOLD}]
INTERVAL = 0.1  # between new pods


def pods_path(namespace: int) -> str:
    return f"/api/v1/namespaces/{objects.namespace_name(namespace)}/pods"


def path_of(pod: Pod) -> str:
    return f"{pods_path(pod.namespace)}/{objects.pod_name(pod.number)}"


def create(data: Dataset, namespace: int) -> Pod:
    (pod,) = data.new_pods(1, namespace)
    names = f"{pod.number:07}", "new", objects.node_name(pod.node)
    data.api.create(pods_path(namespace), objects.pod(*names, pod.millicores, held=False))
    return pod


def times_to_hold(data: Dataset, namespace: int, enough: Callable[[int], bool]) -> list[float]:
    """In milliseconds, from each new pod's first event to the one that shows its hold."""
    pods: list[Pod] = []
    seen: dict[str, float] = {}
    times: list[float] = []
    with data.api.watch(f"{pods_path(namespace)}?labelSelector=team=new", METADATA) as events:
        while not pods or not enough(len(pods)):
            pods.append(create(data, namespace))
            time.sleep(INTERVAL)
        while len(times) < len(pods):
            arrived, event = next(events)
            metadata = event["object"]["metadata"]
            first = seen.setdefault(metadata["name"], arrived)
            if metadata.get("annotations") == objects.HOLD:
                times.append(1000 * (arrived - first))
    data.remove(pods)
    return times


def time_bare_patch(data: Dataset) -> float:
    pod = create(data, QUIET)
    began = time.monotonic()
    data.api.call("PATCH", path_of(pod), PATCH, PATCH_TYPE, METADATA)
    taken = 1000 * (time.monotonic() - began)
    time.sleep(INTERVAL)
    data.remove([pod])
    return taken


@contextmanager
def controller(data: Dataset, programs: Programs, build: Build, *flags: str) -> Iterator[Process]:
    with programs.start(programs.holdfast(build, *flags)) as process:
        process.await_text("msg=synced", PATIENCE)
        data.settle()
        yield process


def set_policy(data: Dataset, value: str) -> None:
    edit = {"metadata": {"annotations": {objects.KEY: value}}}
    data.api.merge(f"/api/v1/namespaces/{objects.namespace_name(BUSY)}", edit)


@contextmanager
def backfill(
    data: Dataset, programs: Programs, build: Build, pods: list[Pod], *flags: str
) -> Iterator[Callable[[], bool]]:
    """Sets one off, and gives a function that says whether it is over."""
    set_policy(data, "false")
    data.store(pods, data.unheld)
    with controller(data, programs, build, *flags) as process:
        served = Endpoint("127.0.0.1", int(process.await_text(r"(?<= port=)\d+", PATIENCE)))

        def is_over() -> bool:
            if process.log().count("msg=held") < len(pods):  # costs the controller nothing
                return False
            return served.family("holdfast_time_to_hold_seconds_count")["existing"] >= len(pods)

        set_policy(data, "true")
        yield is_over


def patch_in_parallel(programs: Programs, pods: list[Pod]) -> None:
    urls = "".join(f"url = {programs.url(path_of(pod))}\n" for pod in pods)
    headers = f"-HContent-Type:{PATCH_TYPE}", f"-HAccept:{METADATA}"
    options = "--parallel", "--parallel-max", "32", "--fail-early", "--noproxy", "*", "-K-"
    line = programs.curl(*options, *headers, "-XPATCH", f"-d{json.dumps(PATCH)}")
    subprocess.run(line, input=urls.encode(), stdout=subprocess.DEVNULL, check=True)


def measure_latency(data: Dataset, programs: Programs) -> None:
    count, figures = data.scaled(100), Figures()
    figure = "from pod seen to hold seen, beside a bare PATCH"
    for builds in programs.rounds():
        for build in builds:
            with controller(data, programs, build):
                times = times_to_hold(data, QUIET, lambda made: made == count)
            figures.add(figure, build.name, median(times), "ms")
        figures.add(figure, "bare", median(time_bare_patch(data) for _ in range(count)), "ms")
    figures.show(f"Time to hold: the median of {count:,} new pods", (HOLDFAST, "bare"))


def measure_backfill(data: Dataset, programs: Programs) -> None:
    pods, figures = data.new_pods(data.scaled(10_000), BUSY), Figures()

    @contextmanager
    def timed(name: str) -> Iterator[None]:
        began, before = time.monotonic(), cpu_seconds(data.api.pid)
        yield
        rate, server = len(pods) / (time.monotonic() - began), cpu_seconds(data.api.pid) - before
        figures.add("rate with --qps=0, beside bare PATCHes, 32 at once", name, rate, "/s")
        figures.add("the API server's CPU for each", name, 1000 * server / len(pods), "ms")

    for builds in programs.rounds():
        for build in builds:
            with backfill(data, programs, build, pods) as is_over:
                slowest = percentile(times_to_hold(data, BUSY, lambda _: is_over()), 0.99)
            figures.add("a new pod meanwhile, at the 99th percentile", build.name, slowest, "ms")
            with backfill(data, programs, build, pods, "--qps=0") as is_over, timed(build.name):
                until(is_over, patience=PATIENCE)
        data.store(pods, data.unheld)
        with timed("bare"):
            patch_in_parallel(programs, pods)
    data.remove(pods)
    figures.show(f"Backfill: {len(pods):,} pods in one namespace", (HOLDFAST, "bare"))


def measure(data: Dataset, programs: Programs) -> None:
    data.fill()
    data.add_namespace(QUIET)
    data.add_namespace(BUSY, holding=False)
    measure_latency(data, programs)
    measure_backfill(data, programs)

"""How long it takes to release many small namespaces at once, and the reads that confirm it."""

import re
import time
from collections import Counter
from functools import partial

from process import Process
from waiting import until

from .dataset import Dataset, in_parallel
from .figures import Figures
from .programs import PATIENCE, Build, Programs

FIRST_NAMESPACE, PODS_IN_EACH = 10_000, 10
QPS = 200  # the default


def count_in_log(process: Process, message: str) -> int:
    return len(re.findall(f"msg={message} ", process.log()))


def release(
    data: Dataset, programs: Programs, build: Build, pods: int
) -> tuple[float, list[tuple[str, str]]]:
    """The seconds from the end of the delay to the last release, and each verb and resource."""
    api, delay = data.api, data.scaled(10)  # the statuses are written meanwhile
    flags = f"--release-delay={delay}s", f"--qps={QPS}"
    line = programs.holdfast(build, *flags, kubeconfig=programs.audited_kubeconfig)
    with programs.start(line) as process:
        process.await_text("msg=synced", PATIENCE)
        due, offset = time.monotonic() + delay, api.audit_log.stat().st_size
        until(lambda: count_in_log(process, "released") >= pods, patience=PATIENCE)
        seconds = time.monotonic() - due
    requests = api.audit(offset)
    return seconds, [(r["verb"], r.get("objectRef", {}).get("resource", "")) for r in requests]


def measure(data: Dataset, programs: Programs) -> None:
    """The pods are held and their namespaces are off, so every release falls due together."""
    namespaces = range(FIRST_NAMESPACE, FIRST_NAMESPACE + data.scaled(500))
    in_parallel(partial(data.add_namespace, holding=False), namespaces)
    pods = [pod for namespace in namespaces for pod in data.new_pods(PODS_IN_EACH, namespace)]
    figures = Figures()
    for builds in programs.rounds():
        for build in builds:
            data.store(pods, data.held)
            seconds, requests = release(data, programs, build, len(pods))
            counts = Counter(requests)
            confirming = counts["get", "namespaces"]
            reads = sum(count for (verb, _), count in counts.items() if verb in ("get", "list"))
            figures.add("elapsed", build.name, seconds, "s")
            figures.add("that / the pods at --qps", build.name, seconds * QPS / len(pods), "times")
            figures.add("reads of each Namespace", build.name, confirming / len(namespaces))
            figures.add("other reads", build.name, reads - confirming)
            figures.add("writes to pods", build.name, counts["patch", "pods"])
            figures.add("writes of statuses", build.name, counts["patch", "configmaps"])
    data.remove(pods)
    figures.show(f"Release: {len(namespaces):,} namespaces of {PODS_IN_EACH} pods, at --qps={QPS}")

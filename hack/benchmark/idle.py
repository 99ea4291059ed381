"""What a converged controller costs, and writes by the server's audit log."""

import json
import time
from collections import Counter

from .cluster import AUDITED
from .farm import Farm
from .figures import show, show_heading
from .process import holdfast, running


def measure(farm: Farm) -> None:
    farm.fill()
    cluster, seconds = farm.cluster, farm.scaled(130)
    with running(cluster, holdfast(cluster.kubeconfig, "--once")) as process:
        if process.popen.wait() != 0:
            raise RuntimeError(f"holdfast did not converge: {process.log.read_text()[-2000:]}")

    kubeconfig = cluster.write_kubeconfig(cluster.port, cluster.token + AUDITED)
    with running(cluster, holdfast(kubeconfig, "--leader-elect")) as process:
        process.await_log("msg=leading")
        time.sleep(1)
        before = process.cpu()
        time.sleep(seconds)
        used = process.cpu() - before

    requests = map(json.loads, (cluster.dir / "audit.log").read_text().splitlines())
    written = [
        each["objectRef"] for each in requests if each["verb"] not in ("get", "list", "watch")
    ]
    counts = Counter(
        each["resource"] if each.get("name") != "holdfast-cluster" else "" for each in written
    )
    show_heading(f"Idle: a restart, and then {seconds} seconds")
    show("writes to the Lease", [counts.pop("leases", 0)])
    show("heartbeats", [counts.pop("", 0)])
    show("other writes", [counts.total()])
    show("CPU", [1000 * used / seconds], "mcores")

"""What a converged controller costs, and writes by the server's audit log."""

import time
from collections import Counter

from .dataset import Dataset
from .figures import Figures
from .programs import PATIENCE, Programs


def measure(data: Dataset, programs: Programs) -> None:
    data.fill()
    api, seconds, figures = data.api, data.scaled(130), Figures()
    for build in programs.builds:
        with programs.start(programs.holdfast(build, "--once")) as process:
            process.await_success(PATIENCE)

        offset = api.audit_log.stat().st_size
        line = programs.holdfast(build, "--leader-elect", kubeconfig=programs.audited_kubeconfig)
        with programs.start(line) as process:
            process.await_text("msg=leading", PATIENCE)
            time.sleep(1)
            before = process.cpu()
            time.sleep(seconds)
            used = process.cpu() - before
        # The next build need not wait for it to expire.
        api.delete("/apis/coordination.k8s.io/v1/namespaces/default/leases/holdfast")

        counts = Counter(
            "heartbeats" if target.get("name") == "holdfast-cluster" else target["resource"]
            for request in api.audit(offset)
            if request["verb"] not in ("get", "list", "watch")
            for target in [request["objectRef"]]
        )
        figures.add("writes to the Lease", build.name, counts.pop("leases", 0))
        figures.add("heartbeats", build.name, counts.pop("heartbeats", 0))
        figures.add("other writes", build.name, counts.total())
        figures.add("CPU", build.name, 1000 * used / seconds, "mcores")
    figures.show(f"Idle: a restart, and then {seconds} seconds")

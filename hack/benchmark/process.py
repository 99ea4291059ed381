"""The programs that are measured, and what the kernel says of them."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

from .cluster import PATIENCE, Cluster, asset, exchange

MEBIBYTE = 2**20


def until(condition: Callable[[], object], interval: float = 0.1) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} did not come true")
        time.sleep(interval)


def cpu_seconds(pid: int) -> float:
    """Of all its threads, to the nanosecond. The clock is what clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)


class Process:
    def __init__(self, popen: "subprocess.Popen[bytes]", log: Path) -> None:
        self.popen, self.log = popen, log

    def cpu(self) -> float:
        return cpu_seconds(self.popen.pid)

    def memory(self, field: str = "VmHWM") -> int:
        """Resident bytes, libraries included: the peak, or with VmRSS the present."""
        status = Path(f"/proc/{self.popen.pid}/status").read_text()
        found = re.search(rf"{field}:\s*(\d+) kB", status)
        return int(found[1]) * 1024 if found else 0

    def reset_peak(self) -> None:
        Path(f"/proc/{self.popen.pid}/clear_refs").write_text("5")

    def has_ended(self) -> bool:
        """Leaves it unreaped, so that its clock can still be read."""
        return bool(os.waitid(os.P_PID, self.popen.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def await_log(self, pattern: str) -> str:
        until(lambda: re.search(pattern, self.log.read_text()) or self.has_ended(), 0.02)
        found = re.search(pattern, self.log.read_text())
        if not found:
            raise RuntimeError(f"{self.popen.args!r} has ended: {self.log.read_text()[-2000:]}")
        return found[0]

    def metric(self, series: str) -> float:
        port = int(self.await_log(r"(?<= port=)\d+"))
        text = exchange(HTTPConnection("127.0.0.1", port), "GET", "/metrics", None, {}).decode()
        return float(re.findall(rf"^{re.escape(series)} (\S+)$", text, re.MULTILINE)[0])


@contextmanager
def running(cluster: Cluster, line: list[str]) -> Iterator[Process]:
    log = cluster.dir / "measured.log"
    with log.open("wb") as stream:
        popen = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=stream, env=environment())
    try:
        yield Process(popen, log)
    finally:
        popen.kill()
        popen.wait()


def environment() -> dict[str, str]:
    return {"PATH": os.environ["PATH"]}


def holdfast(kubeconfig: Path, *flags: str) -> list[str]:
    """With the metrics server on, as it is deployed."""
    connection = [f"--kubeconfig={kubeconfig}", "--listen=127.0.0.1:0"]
    return [os.environ["HOLDFAST"], "run", *connection, *flags]


def peer(kubeconfig: Path) -> list[str]:
    """At holdfast's rate of writes."""
    return [
        asset("kube-controller-manager"),
        f"--kubeconfig={kubeconfig}",
        "--controllers=resourcequota",
        "--leader-elect=false",
        "--secure-port=0",
        "--kube-api-qps=200",
    ]

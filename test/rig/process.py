"""A program that runs beside a test or a benchmark, and what the kernel says of it."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from waiting import until


def cpu_seconds(pid: int) -> float:
    """Of all its threads, to the nanosecond. The clock is what clock_getcpuclockid gives."""
    return time.clock_gettime(~pid << 3 | 2)


class Process:
    """Starts at once. In a `with` statement, it is killed at the end."""

    def __init__(
        self, line: Sequence[object], log_path: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.log_path = log_path
        with log_path.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in line],
                env={"PATH": os.environ["PATH"], **(env or {})},
                stdin=subprocess.DEVNULL,
                stderr=log,
            )

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def log(self) -> str:
        return self.log_path.read_text()

    def await_text(self, pattern: str, patience: float) -> str:
        """The first match in the log."""
        until(lambda: self.has_ended() or bool(re.search(pattern, self.log())), patience=patience)
        found = re.search(pattern, self.log())
        assert found, self.log()[-4000:]
        return found[0]

    def has_ended(self) -> bool:
        """Leaves it unreaped, so that its clock can still be read."""
        return bool(os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def await_success(self, patience: float) -> None:
        assert self.process.wait(patience) == 0, self.log()[-4000:]

    def send(self, number: int) -> None:
        assert self.process.poll() is None, self.log()[-4000:]
        self.process.send_signal(number)

    def freeze(self) -> None:
        self.send(signal.SIGSTOP)

    def thaw(self) -> None:
        self.send(signal.SIGCONT)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        """A sanitizer's finding, a leak included, shows here as an exit status."""
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            self.await_success(60)

    def cpu(self) -> float:
        return cpu_seconds(self.process.pid)

    def memory(self, field: str = "VmHWM") -> int:
        """Bytes, from /proc/PID/status. By default the peak resident size, libraries included."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        found = re.search(rf"{field}:\s*(\d+) kB", status)
        return int(found[1]) * 1024 if found else 0

    def reset_peak(self) -> None:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

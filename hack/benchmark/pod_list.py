"""The memory that `holdfast pods` takes for a large cluster, in each format."""

import re
import subprocess
from functools import partial
from pathlib import Path

from .dataset import Dataset, spread
from .figures import HOLDFAST, Figures
from .programs import Programs
from .replay import Replay

FORMATS = "table", "wide", "name", "json", "yaml"
SORT_KEYS = ".name", ".requests.cpu", "node"


def peak_memory(line: list[str], pods: int, log: Path) -> int:
    """Bytes. The process waits for its output to be read, so it is still there to be asked."""
    peak, printed = 0, bytearray()
    with (
        log.open("w") as errors,
        subprocess.Popen(line, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        assert process.stdout
        while chunk := process.stdout.read(1 << 16):
            printed += chunk
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+) kB", status))])
    assert process.returncode == 0, log.read_text()
    assert len(re.findall(rb"\bHeld\b|^pod/", printed, re.MULTILINE)) == pods
    return peak * 1024


def measure(data: Dataset, programs: Programs) -> None:
    data.add_nodes(data.scaled(5000))
    figures, pods = Figures(), data.scaled(150_000)
    pod_at = partial(spread, count=pods, namespaces=data.namespaces, nodes=data.nodes)
    cases = [[f"--output={name}"] for name in FORMATS]
    cases += [["--output=yaml", f"--sort-by={key}"] for key in SORT_KEYS]
    with Replay(data, pods, pod_at).serving() as kubeconfig:
        line = [str(programs.builds[0].path), "pods", "-A", f"--kubeconfig={kubeconfig}"]
        for flags in cases * programs.runs:
            peak = peak_memory(line + flags, pods, data.api.dir / "measured.log")
            figures.add(f"{' '.join(flags)}: peak memory", HOLDFAST, peak / 2**20, "MiB")
    figures.show(f"holdfast pods, replayed: {pods:,} pods on {data.nodes:,} nodes")

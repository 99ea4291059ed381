"""Run by hack/bench."""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

from . import churn, holds, idle, scale, start
from .cluster import control_plane
from .farm import Farm

# Those that add pods come last.
PARTS = {
    "start": start.measure,
    "idle": idle.measure,
    "scale": scale.measure,
    "holds": holds.measure,
    "churn": churn.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser("hack/bench", add_help=False)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("parts", nargs="*", metavar="PART")
    options = parser.parse_args()
    if not set(options.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    if not 0.005 <= options.scale <= 3 or options.runs < 1:
        parser.error("give a scale from 0.005 to 3, and at least one run")

    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with tempfile.TemporaryDirectory() as folder, control_plane(Path(folder)) as cluster:
        farm = Farm(cluster, options.scale, options.runs)
        for name, measure in PARTS.items():
            if name in (options.parts or PARTS):
                measure(farm)


main()

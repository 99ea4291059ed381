"""The repository's folders, and the programs that hack/asset provides."""

import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "test" / "data"
MANIFESTS = ROOT / "manifests"


@cache
def asset(program: str, version: str = "") -> str:
    return subprocess.check_output([str(ROOT / "hack/asset"), program, version], text=True).strip()

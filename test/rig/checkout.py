"""The repository's folders, and the programs that hack/asset provides."""

import json
import os
import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "test" / "data"
MANIFESTS = ROOT / "manifests"


@cache
def asset(program: str, version: str = "") -> str:
    return subprocess.check_output([str(ROOT / "hack/asset"), program, version], text=True).strip()


def objects_in(yaml: str) -> list[Any]:
    """The objects of a YAML stream, which kubectl reads with no server."""
    line = [asset("kubectl"), "patch", "--local", "--type=merge", "-p", "{}", "-f-", "-ojson"]
    text = subprocess.check_output(line, input=yaml, env={"KUBECONFIG": os.devnull}, text=True)
    return [json.loads(part) for part in re.split(r"(?m)(?<=^})\n", text) if part]

"""Pipes manifests into `holdfast requests`."""

import json
import subprocess

from checkout import ROOT
from command import HOLDFAST

SHOP = ROOT / "test/fuzz/seeds/manifest/shop.yaml"


def run(given, *flags):
    """Pipes in bytes, text, or a list of objects."""
    if isinstance(given, list):
        given = "\n---\n".join(map(json.dumps, given))
    result = subprocess.run(
        [HOLDFAST, "requests", "-f", "-", *flags],
        input=given.encode() if isinstance(given, str) else given,
        capture_output=True,
        timeout=120,
        check=False,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def estimate(given, *flags):
    result = run(given, "-o", "json", *flags)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)

"""Runs holdfast as a command, and checks how it fails."""

import os
import subprocess
import tempfile

from checkout import ROOT

HOLDFAST = os.environ.get("HOLDFAST", str(ROOT / "build/holdfast"))

# It has no kubeconfig. kubectl may leave its cache there.
SPARE_HOME = tempfile.TemporaryDirectory(prefix="holdfast-home-")


def run_holdfast(*arguments, env=None):
    """Runs it to its end, with no kubeconfig in reach but those that the test names."""
    environment = {"PATH": os.environ["PATH"], "HOME": SPARE_HOME.name, **(env or {})}
    return subprocess.run(
        [HOLDFAST, *map(str, arguments)],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def assert_one_line(result, status, *phrases):
    assert (result.returncode, result.stdout) == (status, ""), result.stderr
    assert result.stderr.count("\n") == 1, result.stderr
    assert result.stderr[:-1].isprintable()
    for phrase in phrases:
        assert phrase in result.stderr

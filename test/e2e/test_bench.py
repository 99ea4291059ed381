"""hack/bench runs, and the sums that it checks agree. No figure of it is judged here."""

import re
import subprocess

import pytest
from control_plane import ROOT


@pytest.mark.slow
def test_the_benchmark_runs_at_a_small_size():
    line = [ROOT / "hack/bench", "--scale=0.005", "--runs=1"]
    report = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True).stdout
    headings = re.findall(r"^\w[^:,]*", report, re.MULTILINE)
    assert headings == ["Start", "Idle", "Scale", "Time to hold", "Backfill", "Churn"]
    assert re.search(r"other writes +0$", report, re.MULTILINE)

"""hack/bench runs, and the sums that it checks agree. No figure of it is judged here."""

import re
import subprocess

import pytest
from checkout import ROOT
from command import HOLDFAST


@pytest.mark.slow
def test_the_benchmark_runs_at_a_small_size_beside_a_baseline(tmp_path):
    baseline = tmp_path / "baseline"
    baseline.write_text(f'#!/bin/sh\necho "$@" >>"$0.log"\nexec "{HOLDFAST}" "$@"\n')
    baseline.chmod(0o755)
    line = [ROOT / "hack/bench", "--quick", "--baseline", baseline]
    report = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(report)
    headings = re.findall(r"^\w[^:,]*", report, re.MULTILINE)
    assert headings[:6] == ["Pools", "LimitRanges", "Deployments", "Start", "Idle", "Scale"]
    assert headings[6:] == ["Labels", "Time to hold", "Backfill", "Churn", "Release"]
    for part in report.strip().split("\n\n"):
        assert "holdfast / baseline" in part
    assert re.search(r"writes to the Lease\n +holdfast +[1-9]", report)
    assert re.search(r"other writes\n +holdfast +0\n +baseline +0\n", report)
    ran = baseline.with_suffix(".log").read_text()
    assert [ran.count(flag) for flag in ("--wire=json", "--leader-elect", "--qps=0")] == [1, 1, 1]

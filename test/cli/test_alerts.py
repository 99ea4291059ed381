"""The alert rules, with promtool."""

import re
import subprocess

from checkout import DATA, MANIFESTS, asset

ALERTS = (MANIFESTS / "chart/files/alerts.yaml").read_text()


def test_each_alert_fires_when_it_should_and_only_then():
    cases = DATA / "alert-cases.yaml"
    result = subprocess.run(
        [asset("promtool"), "test", "rules", cases], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    alerts = set(re.findall(r"alert: (\w+)", ALERTS))
    assert alerts and alerts == set(re.findall(r'alertname="(\w+)"', cases.read_text()))

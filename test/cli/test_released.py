"""hack/released. test/e2e/test_upgrade.py runs what it builds."""

import shutil
import subprocess

from checkout import ROOT
from command import assert_one_line


def test_a_checkout_without_the_history_is_told_what_to_do(tmp_path):
    shutil.copytree(ROOT / "hack", tmp_path / "hack")
    line = [tmp_path / "hack/released"]
    result = subprocess.run(line, capture_output=True, text=True, check=False)
    assert_one_line(result, 1, "is not in the git history", "git fetch --unshallow")

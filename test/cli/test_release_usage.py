"""What hack/release refuses before it builds. `hack/test release` checks what it makes."""

import shutil
import subprocess

import pytest
from checkout import ROOT
from command import assert_one_line


@pytest.fixture
def checkout(tmp_path):
    """It has only the script, and nothing is committed, so no run gets as far as a build."""
    (tmp_path / "hack").mkdir()
    for name in "release", "common.sh":
        shutil.copy(ROOT / "hack" / name, tmp_path / "hack")
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    return tmp_path


def release(checkout, *arguments):
    line = [checkout / "hack/release", *arguments]
    return subprocess.run(line, cwd=checkout, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ([], "give a version"),
        (["1.2"], "give a version"),
        (["1.02.3"], "give a version"),
        (["1.2.3+build"], "give a version"),
        (["1.2.3-rc.01"], "give a version"),
        (["1.2.3", "1.2.4"], "give one version"),
        (["1.2.3", "--push"], "unknown option --push"),
        (["1.2.3", "--image"], "--image needs a value"),
        (["1.2.3", "--output="], "--output needs a value"),
        (["1.2.3", "--image=example.com/holdfast:1.2.3"], "with no tag"),
        (["1.2.3", "--image=example.com/Team/holdfast"], "in lower case"),
        (["1.2.3", "--url=example.com/files"], "https://"),
        (["1.2.3", "--maintainer=a\nDepends: b"], "on one line"),
    ],
)
def test_wrong_usage(checkout, arguments, phrase):
    assert_one_line(release(checkout, *arguments), 2, phrase)


@pytest.mark.parametrize(
    "arguments",
    [
        ["1.2.3"],
        ["v1.2.3-rc.1", "--image", "localhost:5000/a-team/holdfast"],
        ["--url=https://example.com/v1/", "--maintainer", "A <a@example.com>", "10.0.0"],
    ],
)
def test_good_arguments_still_need_a_clean_checkout(checkout, arguments):
    result = release(checkout, *arguments)
    assert result.returncode == 1
    assert result.stderr == "release: commit or stash these changes first:\n?? hack/\n"


def test_it_needs_a_checkout(checkout):
    shutil.rmtree(checkout / ".git")
    assert_one_line(release(checkout, "1.2.3"), 1, "not a git checkout")


def test_it_does_not_write_among_other_files(checkout):
    assert_one_line(release(checkout, "1.2.3", "--output=hack"), 1, f"{checkout}/hack is not empty")

"""The completion scripts, in the real shells."""

import subprocess

import pytest
from command import HOLDFAST

SHELLS = {
    "bash": 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _holdfast; echo "${COMPREPLY[@]}"',
    "zsh": 'words=("$@"); CURRENT=$#; compadd() { echo ${(P)2}; }; _holdfast',
}


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["re"], "retire requests release"),
        (["run", "--once", "--rel"], "--release-delay"),
        (["explain", "--name"], "--namespace --namespaces"),
    ],
)
def test_completion(shell, words, offered):
    script = f'compdef() {{ :; }}; source <("$1" completion {shell}); {SHELLS[shell]}'
    result = subprocess.run(
        [shell, "-c", script, shell, HOLDFAST, *words], capture_output=True, text=True, check=True
    )
    assert (result.stdout, result.stderr) == (f"{offered}\n", "")

"""Kubeconfigs that name no cluster to connect to."""

import pytest
from command import SPARE_HOME, assert_one_line, run_holdfast


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("", ["no cluster is defined"]),
        ("clusters: [\nusers: {", ["line 3", "correct the file"]),
        ("just words", ["must be a mapping"]),
        ("clusters: {name: a}", ["line 1", "clusters must be a list"]),
        ("\0\1\2", ["line 1", "UTF-8"]),
        ("contexts: [{name: a}, {name: b}]", ["no current-context", '"a", "b"']),
        ("current-context: a\ncontexts: [{name: a, context: {cluster: c}}]", ['no cluster "c"']),
    ],
)
def test_a_malformed_kubeconfig_gets_one_line(tmp_path, text, phrases):
    (tmp_path / "config").write_text(text)
    assert_one_line(run_holdfast("run", "--kubeconfig", tmp_path / "config"), 1, *phrases)


def test_a_missing_kubeconfig_gets_one_line(tmp_path):
    assert_one_line(run_holdfast("run"), 1, f"{SPARE_HOME.name}/.kube/config", "--kubeconfig")
    assert_one_line(run_holdfast("run", "--kubeconfig=/gone\x1b"), 1, "/gone", "No such file")
    assert_one_line(run_holdfast("run", "--kubeconfig", tmp_path), 1, "Is a directory")

"""Kubeconfigs that are rejected before anything is sent."""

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
        (
            "clusters: [{cluster: {extensions: [{name: client.authentication.k8s.io/exec, "
            "extension: &a {b: *a}}]}}]",
            ["over 32 levels"],
        ),
        ("contexts: [{name: a}, {name: b}]", ["no current-context", '"a", "b"']),
        ("current-context: a\ncontexts: [{name: a, context: {cluster: c}}]", ['no cluster "c"']),
    ],
)
def test_a_malformed_kubeconfig_gets_one_line(tmp_path, text, phrases):
    (tmp_path / "config").write_text(text)
    assert_one_line(run_holdfast("run", "--kubeconfig", tmp_path / "config"), 1, *phrases)


@pytest.mark.parametrize(
    ("user", "flags", "phrases"),
    [
        ("auth-provider: {name: gcp}", [], ['auth-provider "gcp"', "exec plugin"]),
        ("auth-provider: {name: oidc}, exec: {}", [], ["both", "remove one"]),
        ("as: a, as-user-extra: [b]", [], ["line 4", "must be a mapping"]),
        ("as: a, as-user-extra: {b: c}", [], ["line 4", "must be a list"]),
        ("as: a, as-user-extra: {b: [[c]]}", [], ["line 4", "single value"]),
        ('as: a, as-user-extra: {b: ["c\\nd: e"]}', [], ["control character"]),
        ("as-user-extra: {b: [c]}", [], ["without a user"]),
        ("", ["--as-group=dev"], ["without a user", "--as"]),
        ("", ["--as= "], ["give a name"]),
    ],
)
def test_a_wrong_user_gets_one_line(tmp_path, user, flags, phrases):
    (tmp_path / "config").write_text(
        "current-context: a\n"
        "clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\n"
        "contexts: [{name: a, context: {cluster: c, user: u}}]\n"
        f"users: [null, {{name: other}}, {{name: u, user: {{{user}}}}}]"
    )
    assert_one_line(run_holdfast("nodes", "--kubeconfig", tmp_path / "config", *flags), 1, *phrases)


def test_a_missing_kubeconfig_gets_one_line(tmp_path):
    assert_one_line(run_holdfast("run"), 1, f"{SPARE_HOME.name}/.kube/config", "--kubeconfig")
    assert_one_line(run_holdfast("run", "--kubeconfig=/gone\x1b"), 1, "/gone", "No such file")
    assert_one_line(run_holdfast("run", "--kubeconfig", tmp_path), 1, "Is a directory")

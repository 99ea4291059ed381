"""Credentials and routes as clusters really issue them."""

import json
import shutil
from base64 import b64decode
from pathlib import Path

import pytest
from farm import ON, in_seconds, run_holdfast, stays, until
from kubeconfigs import assert_one_line, assert_works, service_account, write_kubeconfig
from proxy import has_ipv6, tunnel

V1 = "client.authentication.k8s.io/v1"


@pytest.mark.core
def test_a_service_account_token_that_rotates(farm):
    ci = farm.namespace(annotations=ON)
    env = service_account(farm, "first")
    old = (farm.folder / "token").read_text()
    controller = farm.start(connection=[], env=env)
    ci.add_pod("before")
    until(ci.held, {"before"})

    # Deleting the account ends its token, once the server's cache of ten seconds has let go.
    service_account(farm, "second")
    farm.api.delete(f"{farm.system.path}/serviceaccounts/first")

    def newest_writer():
        name = f"pod-{len(ci.held())}"
        ci.add_pod(name)
        until(lambda: (ci.name, name) in farm.writes("pods") and name in ci.held())
        return farm.requests(["patch"], "pods")[-1]["user"].get("username", "").split(":")[-1]

    until(newest_writer, "second", patience=90)
    assert old not in controller.log()


def plugin(farm, script, **options):
    """A kubeconfig whose exec plugin is this script, which counts its runs in the file `runs`."""
    path = farm.folder / "plugin"
    path.write_text(f"#!/bin/sh\ncd {farm.folder}\necho >>runs\n{script}\n")
    path.chmod(0o755)
    user = {"exec": {"apiVersion": V1, "command": "./plugin", **options}}
    return ["--kubeconfig", write_kubeconfig(farm, user=user)]


def answer(api_version=V1, **status):
    document = {"apiVersion": api_version, "kind": "ExecCredential", "status": status}
    return f"cat <<'END'\n{json.dumps(document)}\nEND"


def runs(farm):
    return len((farm.folder / "runs").read_text())


def test_an_exec_plugin_is_run_once_with_its_arguments_and_environment(farm):
    script = 'printf %s "$1|$2|$A|$B" >seen; printf %s "$KUBERNETES_EXEC_INFO" >info'
    options = {
        "args": ["a b", 7],
        "env": [{"name": "A", "value": "ours"}],
        "provideClusterInfo": True,
    }
    connection = plugin(farm, f"{script}\n{answer(token=farm.api.token)}", **options)
    assert_works(farm, connection, {"A": "outer", "B": "kept"})
    assert (runs(farm), (farm.folder / "seen").read_text()) == (1, "a b|7|ours|kept")
    info = json.loads((farm.folder / "info").read_text())
    assert (info["kind"], info["apiVersion"], info["spec"]["interactive"]) == (
        "ExecCredential",
        V1,
        False,
    )
    authority = b64decode(info["spec"]["cluster"]["certificate-authority-data"])
    assert authority == (farm.api.dir / "ca.crt").read_bytes()


def test_an_exec_plugin_that_gives_a_certificate(farm):
    certificate, key = ((farm.api.dir / f"admin.{suffix}").read_text() for suffix in ["crt", "key"])
    script = answer(f"{V1}beta1", clientCertificateData=certificate, clientKeyData=key)
    assert_works(farm, plugin(farm, f"sleep 5 &\n{script}", apiVersion=f"{V1}beta1"))


def test_an_exec_plugin_is_run_again_on_expiry(farm):
    ci = farm.namespace(annotations=ON)
    farm.start(
        "--leader-elect",
        connection=plugin(farm, answer(token=farm.api.token, expirationTimestamp=in_seconds(3))),
    )
    until(lambda: runs(farm) > 2)
    ci.add_pod("build")
    until(ci.held, {"build"})


@pytest.mark.parametrize("first", ["exit 1", answer(token="rejected"), "echo nonsense"])
def test_an_exec_plugin_is_run_again_after_a_failure_or_a_401(farm, first):
    script = f"if [ $(wc -l <runs) = 1 ]; then\n{first}\nelse\n{answer(token=farm.api.token)}\nfi"
    farm.start(connection=plugin(farm, script))
    assert runs(farm) == 2


@pytest.mark.slow
def test_a_plugins_complaint_is_shown_beside_the_401(farm):
    script = (
        f"[ $(wc -l <runs) = 1 ] || {{ echo please log in >&2; exit 1; }}\n{answer(token='old')}"
    )
    controller = farm.start(connection=plugin(farm, script), wait=False)
    until(lambda: "please log in" in controller.log(), patience=90)


def is_alive(pid_file):
    status = Path(f"/proc/{pid_file.read_text().strip()}/stat")
    return status.exists() and " Z " not in status.read_text()


def test_an_exec_plugin_that_hangs_does_not_block_a_sigterm(farm):
    controller = farm.start(
        connection=plugin(farm, "sleep 100 & echo $! >new; mv new pid; wait"), wait=False
    )
    until((farm.folder / "pid").exists)
    stays(lambda: (runs(farm), is_alive(farm.folder / "pid")), (1, True))
    controller.stop()
    until(lambda: is_alive(farm.folder / "pid"), False)


@pytest.mark.slow
def test_an_exec_plugin_that_hangs_is_killed_and_run_again(farm):
    script = f"[ -e pid ] || {{ echo $$ >pid; exec sleep 100; }}\n{answer(token=farm.api.token)}"
    controller = farm.start(connection=plugin(farm, script), wait=False)
    until(lambda: len(controller.logged("synced")), 1, patience=90)
    assert "did not finish in time" in controller.await_log("request failed")["error"]
    assert not is_alive(farm.folder / "pid")


@pytest.mark.parametrize(
    ("script", "options", "phrases"),
    [
        ("", {"command": "gone", "installHint": "brew it\nnow"}, ['"gone"', "brew it"]),
        ("echo hunter2; printf 'a\\nplease log in\\n' >&2; exit 3", {}, ['saying "please log in"']),
        ('echo \'{"status": {"token": "hunter2"\'', {}, ["malformed JSON"]),
        (answer("other/v1", token="hunter2"), {}, ["apiVersion"]),
        (answer(), {}, ["neither a token nor"]),
        ("", {"apiVersion": None}, ["apiVersion that is not supported"]),
        ("", {"interactiveMode": "Always"}, ["needs a terminal"]),
    ],
)
def test_a_broken_exec_plugin_gets_one_line_and_no_secret(farm, script, options, phrases):
    result = run_holdfast("run", "--once", *plugin(farm, script, **options))
    assert_one_line(result, 1, "exec plugin", *phrases)
    assert "hunter2" not in result.stderr


def test_merged_kubeconfigs_as_people_save_them(farm):
    for folder in ["a", "b"]:
        (farm.folder / folder).mkdir()
    shutil.copy(farm.api.dir / "ca.crt", farm.folder / "a")
    (farm.folder / "b/token").write_text(f"{farm.api.token}\r\n")
    first = f"""\
# my clusters
defaults: &defaults {{certificate-authority: ca.crt}}
clusters:
- name: c
  cluster:
    <<: *defaults
    server: https://127.0.0.1:{farm.api.port}/
contexts: null
users:
preferences: {{}}
"""
    second = """\
current-context: x
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
contexts: [{name: x, context: {cluster: c, user: u}}]
users: [{name: u, user: {tokenFile: token}}]
"""
    (farm.folder / "a/config").write_text(first, encoding="utf-8-sig", newline="\r\n")
    (farm.folder / "b/config").write_text(second, encoding="utf-16")
    assert_works(farm, [], {"KUBECONFIG": f"{farm.folder}/a/config:{farm.folder}/b/config"})


def test_tls_server_name(farm):
    # The certificate is not for "localhost".
    cluster = {
        "server": f"https://localhost:{farm.api.port}",
        "tls-server-name": "kubernetes.default.svc",
    }
    assert_works(farm, ["--kubeconfig", write_kubeconfig(farm, cluster)])
    path = write_kubeconfig(farm, {"tls-server-name": "localhost"})
    assert_one_line(run_holdfast("run", "--kubeconfig", path), 1, "is not trusted")


def test_insecure_skip_tls_verify(farm):
    cluster = {"server": f"https://localhost:{farm.api.port}", "certificate-authority": None}
    assert_works(
        farm,
        ["--kubeconfig", write_kubeconfig(farm, {**cluster, "insecure-skip-tls-verify": True})],
    )


def test_proxy_url(farm):
    with tunnel(farm.api, expects_connect=True) as proxy:
        url = f"http://me:hunter2@127.0.0.1:{proxy.server_address[1]}"
        connection = ["--kubeconfig", write_kubeconfig(farm, {"proxy-url": url})]
        assert_works(farm, connection, {"NO_PROXY": "*"})
    assert proxy.greetings[0].startswith(f"CONNECT 127.0.0.1:{farm.api.port} ")
    assert "Proxy-Authorization: Basic" in proxy.greetings[0]
    assert "hunter2" not in farm.once(connection=connection, status=1)


def test_a_malformed_proxy_is_not_repeated(farm):
    url = "http://me:hunter2/x@127.0.0.1:1"
    path = write_kubeconfig(farm, {"proxy-url": url})
    from_file = run_holdfast("run", "--once", "--kubeconfig", path)
    assert_one_line(from_file, 1, "percent-encode")

    # This spelling of the loopback address does not switch the environment's proxy off.
    path = write_kubeconfig(farm, {"server": f"https://[::ffff:127.0.0.1]:{farm.api.port}"})
    from_environment = run_holdfast("run", "--once", "--kubeconfig", path, env={"HTTPS_PROXY": url})
    assert_one_line(from_environment, 1, "proxy")
    assert "hunter2" not in from_file.stderr + from_environment.stderr


def test_a_proxy_in_the_environment_is_not_used_for_loopback(farm):
    with tunnel(farm.api, expects_connect=True) as proxy:
        assert_works(farm, None, {"HTTPS_PROXY": f"http://127.0.0.1:{proxy.server_address[1]}"})
    assert proxy.greetings == []


@pytest.mark.parametrize("in_cluster", [False, True])
def test_ipv6(farm, in_cluster):
    if not has_ipv6():
        pytest.skip("this machine has no IPv6 loopback")
    with tunnel(farm.api, host="::1") as relay:
        port = str(relay.server_address[1])
        if in_cluster:
            address = {"KUBERNETES_SERVICE_HOST": "::1", "KUBERNETES_SERVICE_PORT": port}
            assert_works(farm, [], {**service_account(farm, "holdfast"), **address})
        else:
            assert_works(
                farm, ["--kubeconfig", write_kubeconfig(farm, {"server": f"https://[::1]:{port}"})]
            )

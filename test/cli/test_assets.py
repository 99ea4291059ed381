"""hack/asset. The projects' download sites are stood in for by a mirror on loopback."""

import hashlib
import io
import platform
import shutil
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from checkout import ROOT

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
KUBECTL = f"v1.34.3/bin/linux/{ARCHITECTURE}/kubectl"
ETCD = f"etcd-v3.5.21-linux-{ARCHITECTURE}"
HELM = f"helm-v4.2.0-linux-{ARCHITECTURE}.tar.gz"
ACTIONLINT = f"v1.7.12/actionlint_1.7.12_linux_{ARCHITECTURE}.tar.gz"
TOOLS = "awk bash chmod curl cut dirname flock gzip mkdir mktemp mv rm sed sha256sum tar uname"


def publish(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return hashlib.sha256(content).hexdigest()


def publish_archive(path, sums, member_path):
    program = member_path.split("/")[-1]
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo(member_path)
        member.size = len(program)
        archive.addfile(member, io.BytesIO(program.encode()))
    checksum = publish(path, packed.getvalue())
    publish(path.with_name(sums), f"00  other.zip\n{checksum}  {path.name}\n".encode())


@pytest.fixture
def mirror(tmp_path):
    folder = tmp_path / "mirror"
    publish(folder / f"{KUBECTL}.sha256", publish(folder / KUBECTL, b"kubectl").encode())
    publish_archive(folder / f"v3.5.21/{ETCD}.tar.gz", "SHA256SUMS", f"{ETCD}/etcd")
    publish_archive(folder / HELM, f"{HELM}.sha256sum", f"linux-{ARCHITECTURE}/helm")
    publish_archive(folder / ACTIONLINT, "actionlint_1.7.12_checksums.txt", "actionlint")
    return folder


@pytest.fixture
def fetch(tmp_path, mirror):
    """Runs hack/asset on a machine with an empty cache and no conda."""
    (tmp_path / "bin").mkdir()
    for tool in TOOLS.split():
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    handler = partial(SimpleHTTPRequestHandler, directory=mirror)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        env = {"PATH": tmp_path / "bin", "HOME": tmp_path}
        for site in "KUBERNETES", "ETCD", "HELM", "ACTIONLINT":
            env[f"HOLDFAST_{site}_MIRROR"] = url
        yield lambda *arguments, **more: subprocess.run(
            [ROOT / "hack/asset", *arguments],
            env=env | more,
            capture_output=True,
            text=True,
            check=False,
        )
        server.shutdown()


@pytest.mark.parametrize(
    "place",
    [
        "kubernetes-1.34.3/kubectl",
        "kubernetes-1.34.3/etcd",
        "helm-4.2.0/helm",
        "actionlint-1.7.12/actionlint",
    ],
)
def test_a_release_is_downloaded_once(fetch, mirror, tmp_path, place):
    path = tmp_path / ".cache/holdfast" / place
    program = path.name
    assert fetch(program).stdout == f"{path}\n"
    assert (path.read_text(), path.stat().st_mode & 0o100) == (program, 0o100)
    shutil.rmtree(mirror)
    assert fetch(program).stdout == f"{path}\n"


@pytest.mark.parametrize(
    ("program", "file"), [("kubectl", KUBECTL), ("etcd", f"v3.5.21/{ETCD}.tar.gz")]
)
def test_a_damaged_download_is_refused_and_not_kept(fetch, mirror, tmp_path, program, file):
    (mirror / file).write_bytes(b"damaged")
    result = fetch(program)
    assert (result.returncode, result.stdout) == (1, "")
    assert "does not match its SHA-256 sum" in result.stderr
    assert [path.name for path in tmp_path.glob(".cache/holdfast/*/*")] == ["lock"]


def test_a_version_that_does_not_exist_is_a_failure(fetch):
    result = fetch("kubectl", "1.99.0")
    assert (result.returncode, result.stdout) == (1, "")
    assert "cannot download" in result.stderr


def test_kubebuilder_assets_come_first(fetch, tmp_path):
    publish(tmp_path / "assets/kubectl", b"mine")
    (tmp_path / "assets/kubectl").chmod(0o755)
    result = fetch("kubectl", KUBEBUILDER_ASSETS=tmp_path / "assets")
    assert result.stdout == f"{tmp_path}/assets/kubectl\n"

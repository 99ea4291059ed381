"""A control plane from hack/cluster, and clients for its API server and its etcd."""

import json
import queue
import re
import secrets
import socket
import ssl
import subprocess
import threading
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any

HACK = Path(__file__).resolve().parents[1]
JSON = "application/json"
PROTOBUF = "application/vnd.kubernetes.protobuf"
METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
AUDITED = "audited"
PATIENCE = 600


def asset(program: str) -> str:
    return subprocess.check_output([str(HACK / "asset"), program], text=True).strip()


class Cluster:
    def __init__(self, folder: Path, token: str) -> None:
        self.dir, self.token = folder, token
        self.port = int((folder / "port").read_text())
        self.pid = int((folder / "kube-apiserver.pid").read_text())
        self.etcd_port = int(
            re.findall(r"etcd-servers=.*:(\d+)", (folder / "flags").read_text())[0]
        )
        self.tls = ssl.create_default_context(cafile=folder / "ca.crt")
        self.tls.load_cert_chain(folder / "admin.crt", folder / "admin.key")
        self.local = threading.local()
        self.kubeconfig = self.write_kubeconfig(self.port, token)

    def write_kubeconfig(self, port: int, token: str) -> Path:
        """With a token, as in a pod."""
        server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "ca.crt"}
        config = {
            "current-context": "a",
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": server}],
            "users": [{"name": "a", "user": {"token": token}}],
        }
        path = self.dir / f"kubeconfig-{secrets.token_hex(4)}"
        path.write_text(json.dumps(config))
        return path

    def connect(self) -> HTTPSConnection:
        return HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=PATIENCE)

    def call(
        self, method: str, path: str, body: Any = None, send: str = JSON, accept: str = JSON
    ) -> bytes:
        if time.monotonic() > getattr(self.local, "good_until", 0):
            self.local.api = self.connect()
        self.local.good_until = time.monotonic() + 30  # the server closes idle connections
        return exchange(
            self.local.api, method, path, body, {"Content-Type": send, "Accept": accept}
        )

    def get(self, path: str) -> Any:
        return json.loads(self.call("GET", path))

    def etcd(self, action: str, **request: bytes) -> Any:
        if not hasattr(self.local, "etcd"):
            self.local.etcd = HTTPConnection("127.0.0.1", self.etcd_port, timeout=PATIENCE)
        body = {name: b64encode(value).decode() for name, value in request.items()}
        return json.loads(exchange(self.local.etcd, "POST", f"/v3/kv/{action}", body, {}))

    def stored(self, key: bytes) -> bytes:
        return b64decode(self.etcd("range", key=key)["kvs"][0]["value"])

    def curl(self, *options: str) -> list[str]:
        credentials = "--cacert", str(self.dir / "ca.crt"), "--oauth2-bearer", self.token
        return ["curl", "--no-progress-meter", "--fail", "--http1.1", *credentials, *options]

    def url(self, path: str) -> str:
        return f"https://127.0.0.1:{self.port}{path}"

    @contextmanager
    def watch(self, path: str, accept: str = JSON) -> Iterator[Iterator[tuple[float, Any]]]:
        """Gives the changes from now on, each with the time of its arrival."""
        path += "&" if "?" in path else "?"
        version = self.get(f"{path}limit=1")["metadata"]["resourceVersion"]
        connection = self.connect()
        connection.request(
            "GET", f"{path}watch=1&resourceVersion={version}", None, {"Accept": accept}
        )
        response, lines = connection.getresponse(), queue.Queue[tuple[float, bytes]]()
        reader = threading.Thread(target=read_lines, args=(response, lines))
        reader.start()
        try:
            arrivals = iter(lambda: lines.get(timeout=PATIENCE), None)
            yield ((arrived, json.loads(line)) for arrived, line in arrivals)
        finally:
            socket.socket.shutdown(connection.sock, socket.SHUT_RDWR)
            reader.join()
            connection.close()


def read_lines(response: HTTPResponse, lines: queue.Queue[tuple[float, bytes]]) -> None:
    with suppress(OSError, HTTPException):
        for line in response:
            lines.put((time.monotonic(), line))


def exchange(
    connection: HTTPConnection, method: str, path: str, body: Any, headers: dict[str, str]
) -> bytes:
    connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        raise RuntimeError(f"{method} {path}: HTTP {response.status}: {answer[:500]!r}")
    return answer


@contextmanager
def control_plane(folder: Path) -> Iterator[Cluster]:
    """Quotas are not enforced: the peer only reports. The token with AUDITED added is audited."""
    token = secrets.token_hex(16)
    users = f"{token},bench,1,system:masters\n{token}{AUDITED},{AUDITED},2,system:masters\n"
    (folder / "tokens.csv").write_text(users)
    rules = [{"level": "Metadata", "users": [AUDITED], "omitStages": ["RequestReceived"]}]
    policy = {"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}
    (folder / "audit.json").write_text(json.dumps(policy))
    flags = [
        f"--audit-policy-file={folder}/audit.json",
        f"--audit-log-path={folder}/cluster/audit.log",
        f"--token-auth-file={folder}/tokens.csv",
        "--disable-admission-plugins=ResourceQuota",
    ]
    script, place = str(HACK / "cluster"), ["--dir", str(folder / "cluster")]
    try:
        subprocess.run([script, "up", *place, "--", *flags], check=True, stdout=subprocess.DEVNULL)
        yield Cluster(folder / "cluster", token)
    finally:
        subprocess.run([script, "down", *place], check=True)

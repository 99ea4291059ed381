"""A server on loopback that lists more pods than the real one can hold, from one recorded pod.

Everything else is passed on to the real API server.
"""

import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .cluster import JSON, PROTOBUF
from .farm import Farm, Mould, Pod

MAGIC = b"k8s\0"
EXPIRED = b'{"type":"ERROR","object":{"code":410,"message":"too old resource version"}}\n'


def head(number: int, length: int) -> bytes:
    """What comes before the content of a protobuf field."""
    digits = [number << 3 | 2]
    while length >= 0x80:
        digits.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*digits, length])


def field(number: int, content: bytes) -> bytes:
    return head(number, len(content)) + content


def take_field(message: bytes) -> tuple[bytes, bytes]:
    """The content of the first field, and what follows it."""
    end = next(i for i in range(1, len(message)) if message[i] < 0x80) + 1
    length = sum((byte & 0x7F) << 7 * i for i, byte in enumerate(message[1:end]))
    return message[end:][:length], message[end:][length:]


class Replay(ThreadingHTTPServer):
    def __init__(self, farm: Farm, count: int, pod_at: Callable[[int], Pod]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.cluster, self.count, self.pod_at = farm.cluster, count, pod_at
        _, after_type = take_field(farm.served.content.removeprefix(MAGIC))
        self.item = Mould(field(2, take_field(after_type)[0]), farm.served.uid)
        self.watching, self.expire = threading.Event(), threading.Event()

    def force_relist(self) -> None:
        """Returns when the client has listed again."""
        self.watching.wait()
        self.watching.clear()
        self.expire.set()
        self.watching.wait()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Replay

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def send_chunk(self, content: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(content), content))

    def list_pods(self, first: int, limit: int) -> None:
        replay = self.server
        end = min(first + limit, replay.count)
        meta = field(1, field(2, b"1") + (field(3, b"%d" % end) if end < replay.count else b""))
        self.begin(200, PROTOBUF)
        self.send_chunk(
            MAGIC + head(2, len(meta) + (end - first) * len(replay.item.content)) + meta
        )
        for batch in range(first, end, 100):
            pods = map(replay.pod_at, range(batch, min(batch + 100, end)))
            self.send_chunk(b"".join(map(replay.item.cast, pods)))

    def watch_pods(self, seconds: int) -> None:
        self.begin(200, JSON)
        self.server.watching.set()
        if self.server.expire.wait(seconds):
            self.server.expire.clear()
            self.send_chunk(EXPIRED)

    def pass_on(self) -> None:
        upstream = self.server.cluster.connect()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream.request(self.command, self.path, body, dict(self.headers))
        response = upstream.getresponse()
        self.begin(response.status, response.headers["Content-Type"])
        while chunk := response.read1():
            self.send_chunk(chunk)
        upstream.close()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if url.path != "/api/v1/pods":
            self.pass_on()
        elif "watch" in query:
            self.watch_pods(int(query["timeoutSeconds"]))
        else:
            self.list_pods(
                int(query.get("continue", 0)), int(query.get("limit", self.server.count))
            )
        self.send_chunk(b"")

    do_PATCH = do_POST = do_GET

    def handle(self) -> None:
        with suppress(OSError, HTTPException):  # the client is killed when it has been measured
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def replaying(
    farm: Farm, count: int, pod_at: Callable[[int], Pod]
) -> Iterator[tuple[Replay, Path]]:
    """Gives the server and a kubeconfig for it."""
    cluster, tls = farm.cluster, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.dir / "server.crt", cluster.dir / "server.key")
    with Replay(farm, count, pod_at) as server:
        server.socket = tls.wrap_socket(server.socket, True, do_handshake_on_connect=False)
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server, cluster.write_kubeconfig(server.server_port, cluster.token)
        finally:
            server.shutdown()

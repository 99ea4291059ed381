"""A server on loopback that answers some of holdfast's requests, and passes the rest on."""

import json
import ssl
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPException, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseServer
from typing import Any, TypeVar

from api_client import JSON
from control_plane import ControlPlane

PREFIX = "/cluster/a"  # a server's URL may have a path, as Rancher's has

Server = TypeVar("Server", bound=BaseServer)


@contextmanager
def serving(server: Server) -> Iterator[Server]:
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Exchange(BaseHTTPRequestHandler):
    """One request. Each way to answer it returns True."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Relay"

    def handle(self) -> None:
        with suppress(OSError, HTTPException):  # holdfast hangs up whenever it likes
            super().handle()

    def handle_any(self) -> None:
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.is_watch = "watch=true" in self.path
        self.resource = self.path.split("?")[0].split("/")[-1 if self.command == "GET" else -2]
        if not self.server.intercept(self):
            self.forward()

    do_GET = do_PATCH = do_POST = do_PUT = do_DELETE = handle_any

    def begin(self, status: int, **headers: object) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()

    def answer(self, status: int, content_type: str, body: bytes, **headers: object) -> bool:
        self.begin(status, Content_Type=content_type, Content_Length=len(body), **headers)
        self.wfile.write(body)
        return True

    def refuse(self, status: int) -> bool:
        body = {"kind": "Status", "code": status, "message": "not now"}
        return self.answer(status, JSON, json.dumps(body).encode())

    def stream(self, status: int, content_type: str, chunks: Iterable[bytes]) -> bool:
        self.begin(status, Content_Type=content_type, Transfer_Encoding="chunked")
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")
        return True

    def forward(self, alter: Callable[[Iterator[bytes]], Iterable[bytes]] = iter) -> bool:
        """alter() maps the chunks of the real reply to those that holdfast gets."""
        relay, api = self.server, self.server.api
        upstream = HTTPSConnection("127.0.0.1", api.port, context=relay.tls, timeout=600)
        headers = {**dict(self.headers.items()), "Authorization": f"Bearer {relay.token}"}
        headers.pop("Accept-Encoding", None)  # alter() needs the plain bytes
        upstream.request(self.command, self.path.removeprefix(PREFIX), self.body, headers)
        reply = upstream.getresponse()
        chunks = iter(lambda: reply.read1(1 << 16), b"")
        self.stream(reply.status, reply.headers["Content-Type"], alter(chunks))
        upstream.close()
        return True

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Relay(ThreadingHTTPServer):
    """Like `kubectl proxy`, it adds the token. intercept() returns True if it has answered."""

    request_queue_size = 128

    def __init__(
        self, api: ControlPlane, token: str, intercept: Callable[[Exchange], object]
    ) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.api, self.token, self.intercept = api, token, intercept
        self.tls = ssl.create_default_context(cafile=api.dir / "ca.crt")

"""Stands between holdfast and the real server, for faults that the server cannot be given."""

import http.client
import json
import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kubeconfigs import write_kubeconfig


@contextmanager
def serving(server):
    server.daemon_threads = True
    server.handle_error = lambda *_: None  # holdfast hangs up whenever it likes
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


class Exchange(BaseHTTPRequestHandler):
    """A fault is a function of an exchange, which returns True if it has answered."""

    protocol_version = "HTTP/1.1"

    def handle_any(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.is_watch = "watch=true" in self.path
        self.resource = self.path.split("?")[0].split("/")[-1 if self.command == "GET" else -2]
        if not self.server.fault(self):
            self.forward()

    do_GET = do_PATCH = do_POST = do_PUT = do_DELETE = handle_any

    def answer(self, status, content_type, body, **headers):
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)
        return True

    def refuse(self, status):
        body = {"kind": "Status", "code": status, "message": "not now"}
        return self.answer(status, "application/json", json.dumps(body).encode())

    def forward(self, alter=lambda chunks: chunks):
        """alter() maps the chunks of the real reply to those that holdfast gets."""
        api = self.server.api
        tls = ssl.create_default_context(cafile=api.dir / "ca.crt")
        upstream = http.client.HTTPSConnection("127.0.0.1", api.port, context=tls, timeout=90)
        headers = {**self.headers, "Authorization": f"Bearer {api.token}"}
        upstream.request(self.command, self.path.removeprefix("/cluster/a"), self.body, headers)
        reply = upstream.getresponse()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.headers["Content-Type"])
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in alter(iter(lambda: reply.read1(1 << 16), b"")):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")
        upstream.close()
        return True

    def log_message(self, *_):
        pass


@contextmanager
def faulty_proxy(farm, fault):
    """Like `kubectl proxy`, under a path as Rancher's is. Gives the flags to connect through it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
    server.socket.listen(128)
    server.api, server.fault = farm.api, fault
    url = f"http://127.0.0.1:{server.server_port}/cluster/a/"
    with serving(server):
        yield ["--kubeconfig", write_kubeconfig(farm, {"server": url})]


class Tunnel(socketserver.BaseRequestHandler):
    """Carries bytes to the control plane, and nowhere else, whatever a CONNECT asks for."""

    def handle(self):
        if self.server.expects_connect:
            self.server.greetings.append(self.request.recv(4096).decode())
            self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        with (
            socket.create_connection(("127.0.0.1", self.server.port)) as upstream,
            suppress(OSError),
        ):
            other = {self.request: upstream, upstream: self.request}
            while ready := select.select(list(other), [], [], 90)[0]:
                if not (data := ready[0].recv(1 << 16)):
                    return
                other[ready[0]].sendall(data)


def tunnel(api, host="127.0.0.1", expects_connect=False):
    class Server(socketserver.ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        request_queue_size = 128

    server = Server((host, 0), Tunnel)
    server.port, server.expects_connect, server.greetings = api.port, expects_connect, []
    return serving(server)

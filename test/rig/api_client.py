"""A client for the Kubernetes API, with one connection for each thread."""

import json
import queue
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any

JSON = "application/json"
PROTOBUF = "application/vnd.kubernetes.protobuf"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


class ApiError(Exception):
    def __init__(self, status: int, body: bytes) -> None:
        super().__init__(f"HTTP {status}: {body[:2000]!r}")
        self.status = status


def exchange(
    connection: HTTPConnection, method: str, path: str, body: Any, headers: dict[str, str]
) -> bytes:
    """Sends bytes as they are, and any other body as JSON."""
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    answer = response.read()
    if response.status >= 300:
        raise ApiError(response.status, answer)
    return answer


def read_lines(response: HTTPResponse, lines: queue.Queue[tuple[float, bytes]]) -> None:
    with suppress(OSError, HTTPException):
        for line in response:
            lines.put((time.monotonic(), line))


class ApiClient:
    def __init__(self, port: int, tls: ssl.SSLContext) -> None:
        self.port, self.tls = port, tls
        self.patience = 60
        self.local = threading.local()

    def connect(self) -> HTTPSConnection:
        return HTTPSConnection("127.0.0.1", self.port, context=self.tls, timeout=self.patience)

    def call(
        self, method: str, path: str, body: Any = None, content_type: str = JSON, accept: str = JSON
    ) -> bytes:
        if not hasattr(self.local, "connection"):
            self.local.connection = self.connect()
        headers = {"Content-Type": content_type, "Accept": accept}
        try:
            return exchange(self.local.connection, method, path, body, headers)
        except (OSError, HTTPException):  # the server closes idle connections
            self.local.connection = self.connect()
            return exchange(self.local.connection, method, path, body, headers)

    def get(self, path: str) -> Any:
        """The object, or None if there is none."""
        try:
            return json.loads(self.call("GET", path))
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def create(self, path: str, body: Any) -> Any:
        return json.loads(self.call("POST", path, body))

    def merge(self, path: str, body: Any) -> bytes:
        return self.call("PATCH", path, body, "application/merge-patch+json")

    def delete(self, path: str) -> None:
        self.call("DELETE", f"{path}?gracePeriodSeconds=0")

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
            arrivals = iter(lambda: lines.get(timeout=self.patience), None)
            yield ((arrived, json.loads(line)) for arrived, line in arrivals)
        finally:
            socket.socket.shutdown(connection.sock, socket.SHUT_RDWR)
            reader.join()
            connection.close()

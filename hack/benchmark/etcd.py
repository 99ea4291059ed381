"""Reads and writes the control plane's etcd directly."""

import json
import re
import threading
from base64 import b64decode, b64encode
from http.client import HTTPConnection
from typing import Any

from api_client import exchange
from control_plane import ControlPlane


class Etcd:
    def __init__(self, api: ControlPlane) -> None:
        self.port = int(re.findall(r"etcd-servers=.*:(\d+)", (api.dir / "flags").read_text())[0])
        self.patience, self.local = api.patience, threading.local()

    def call(self, action: str, **request: bytes) -> Any:
        if not hasattr(self.local, "connection"):
            self.local.connection = HTTPConnection("127.0.0.1", self.port, timeout=self.patience)
        body = {name: b64encode(value).decode() for name, value in request.items()}
        return json.loads(exchange(self.local.connection, "POST", f"/v3/kv/{action}", body, {}))

    def stored(self, key: str) -> bytes:
        return b64decode(self.call("range", key=key.encode())["kvs"][0]["value"])

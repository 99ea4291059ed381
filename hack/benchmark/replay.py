"""A server on loopback that lists more pods than the real one can hold, from one recorded pod.

Everything else is passed on to the real API server.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from api_client import JSON, PROTOBUF
from protobuf import MAGIC, field, head, take_field
from relay import Exchange, Relay, serving

from .dataset import Dataset, Mould, Pod

EXPIRED = b'{"type":"ERROR","object":{"code":410,"message":"too old resource version"}}\n'


class Replay:
    def __init__(self, data: Dataset, count: int, pod_at: Callable[[int], Pod]) -> None:
        self.api, self.count, self.pod_at = data.api, count, pod_at
        _, after_type = take_field(data.served.content.removeprefix(MAGIC))
        self.item = Mould(field(2, take_field(after_type)[0]), data.served.uid)
        self.watching, self.expire = threading.Event(), threading.Event()

    @contextmanager
    def serving(self) -> Iterator[Path]:
        """Gives a kubeconfig for it."""
        api, relay = self.api, Relay(self.api, self.api.admin_token, self.intercept)
        relay.socket = api.serving_tls().wrap_socket(
            relay.socket, server_side=True, do_handshake_on_connect=False
        )
        with serving(relay):
            cluster = {"server": f"https://127.0.0.1:{relay.server_port}"}
            yield api.write_kubeconfig(api.dir / "replay-kubeconfig", cluster)

    def force_relist(self) -> None:
        """Returns when the client has listed again."""
        assert self.watching.wait(self.api.patience)
        self.watching.clear()
        self.expire.set()
        assert self.watching.wait(self.api.patience)

    def intercept(self, exchange: Exchange) -> bool:
        url = urlsplit(exchange.path)
        query = dict(parse_qsl(url.query))
        if url.path != "/api/v1/pods":
            return False
        if exchange.is_watch:
            return exchange.stream(200, JSON, self.watch_pods(int(query["timeoutSeconds"])))
        first, limit = int(query.get("continue", 0)), int(query.get("limit", self.count))
        return exchange.stream(200, PROTOBUF, self.list_pods(first, min(first + limit, self.count)))

    def list_pods(self, first: int, end: int) -> Iterator[bytes]:
        meta = field(1, field(2, b"1") + (field(3, b"%d" % end) if end < self.count else b""))
        yield MAGIC + head(2, len(meta) + (end - first) * len(self.item.content)) + meta
        for batch in range(first, end, 100):
            pods = map(self.pod_at, range(batch, min(batch + 100, end)))
            yield b"".join(map(self.item.cast, pods))

    def watch_pods(self, seconds: int) -> Iterator[bytes]:
        self.watching.set()
        if self.expire.wait(seconds):
            self.expire.clear()
            yield EXPIRED

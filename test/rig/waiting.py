"""Waits for what another process does."""

import time
from collections.abc import Callable


def until(read: Callable[[], object], wanted: object = True, patience: float = 45) -> None:
    """Waits for read() to give `wanted`. The patience only bounds a failure; it times nothing."""
    deadline = time.monotonic() + patience
    while (value := read()) != wanted and time.monotonic() < deadline:
        time.sleep(0.05)
    assert value == wanted


def stays(read: Callable[[], object], wanted: object, seconds: float = 1) -> None:
    """A controller that has seen nothing passes this too, so first show that it saw the change."""
    deadline = time.monotonic() + seconds
    assert read() == wanted
    while time.monotonic() < deadline:
        time.sleep(0.1)
        assert read() == wanted

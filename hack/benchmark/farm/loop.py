"""Runs timers and the handlers of watches on one thread, so that they need no locks."""

import queue
import sched
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

# Takes the type of an event, and its object.
Handler = Callable[[str, Any], None]


class Loop:
    def __init__(self, first_second: float) -> None:
        self.zero = time.monotonic() - first_second
        self.timers = sched.scheduler(self.clock)
        self.arrivals = queue.Queue[Callable[[], None]]()
        self.stopped = False
        self.lateness = 0.0  # the worst of any timer since zero; it shows an overloaded machine

    def clock(self) -> float:
        return time.monotonic() - self.zero

    def at(self, when: float, action: Callable[[], None]) -> None:
        def fire() -> None:
            if when >= 0:
                self.lateness = max(self.lateness, self.clock() - when)
            action()

        self.timers.enterabs(when, 0, fire)

    def follow(self, watch: Iterator[tuple[float, Any]], handle: Handler) -> None:
        def pass_on() -> None:
            for _, event in watch:
                self.arrivals.put(partial(handle, event["type"], event["object"]))

        threading.Thread(target=pass_on, daemon=True).start()

    def run(self) -> None:
        """Until stop() is called."""
        while not self.stopped:
            pause = self.timers.run(blocking=False)
            with suppress(queue.Empty):
                self.arrivals.get(timeout=0 if self.stopped else pause)()

    def stop(self) -> None:
        self.stopped = True

"""A program in a terminal of its own, as a person runs it."""

import os
import pty
import select
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from command import SPARE_HOME
from waiting import until


class Terminal:
    """Starts at once. In a `with` statement, it is hung up at the end."""

    def __init__(self, line: Sequence[object], env: Mapping[str, str] | None = None) -> None:
        self.keyboard, terminal = pty.openpty()
        self.shown = b""
        # Tests that a shell runs in the background would pass on that SIGINT is ignored.
        self.process = subprocess.Popen(
            ["env", "--default-signal", "setsid", "--ctty", *map(str, line)],
            env={"PATH": os.environ["PATH"], "HOME": SPARE_HOME.name, **(env or {})},
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
        )
        os.close(terminal)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.keyboard)
        self.process.kill()
        self.process.wait()

    def screen(self) -> str:
        """All that it has shown so far."""
        with suppress(OSError):  # nobody has the other end any more
            while select.select([self.keyboard], [], [], 0)[0]:
                self.shown += os.read(self.keyboard, 4096)
        return self.shown.decode(errors="replace")

    def await_text(self, text: str) -> None:
        until(lambda: text if text in self.screen() else self.screen(), text)

    def type(self, keys: str) -> None:
        os.write(self.keyboard, keys.encode())

    def await_exit(self) -> int:
        def has_ended() -> bool:
            self.screen()
            return self.process.poll() is not None

        until(has_ended)
        return self.process.returncode

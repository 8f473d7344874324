"""Starts worker processes. Imports nothing slow, so that they load the app while we load ours."""

import os
import threading
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from fanfold.adapters.runner import SubprocessRunner, close_all
from fanfold.cli.common.text import is_live
from fanfold.cli.local.options import usable_cores

STDERR = 2


class Output:
    """Where workers print: standard error, or on a terminal a pseudo-terminal that we relay.

    Printing straight to the terminal would tear the live display.
    """

    def __init__(self) -> None:
        self.descriptor = STDERR
        self.write: Callable[[bytes], object] = lambda data: os.write(STDERR, data)
        self._relay: threading.Thread | None = None

    def __enter__(self) -> Self:
        if is_live():
            ours, self.descriptor = os.openpty()
            tty.setraw(self.descriptor)
            self._relay = threading.Thread(target=self._pass_on, args=(ours,), daemon=True)
            self._relay.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._relay:
            os.close(self.descriptor)
            self._relay.join(1)  # a daemon that a worker started may hold its end for ever

    def _pass_on(self, descriptor: int) -> None:
        rest = b""
        with open(descriptor, "rb", buffering=0) as source, suppress(OSError):
            while data := source.read(1 << 16):
                lines, newline, rest = (rest + data).rpartition(b"\n")
                if newline:
                    self.write(lines + newline)
        if rest:
            self.write(rest + b"\n")


@contextmanager
def booted(
    app: str, count: int, output: int = STDERR, *, debuggable: bool = True
) -> Iterator[list[SubprocessRunner]]:
    """Those past the spare cores wait for `described`, or they would slow the first."""
    runners = [SubprocessRunner(app, output, debuggable=debuggable) for _ in range(count)]
    try:
        for runner in runners[: max(1, usable_cores() - 1)]:
            runner.boot()
        yield runners
    finally:
        close_all(runners)


def described(runners: list[SubprocessRunner]) -> dict[str, Any]:
    """The app's manifest. Once the first worker has given that, all the others start."""
    manifest = runners[0].describe()
    for runner in runners:
        runner.boot()
    return manifest

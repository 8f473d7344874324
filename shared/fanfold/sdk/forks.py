"""Keeps a copy that a worker forks from speaking to the engine, or going on as a second worker."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fanfold.engine.supervisor.protocol import Channel, Question, Signal


class ForkGuard:
    """A channel that only the process which made it can speak through."""

    def __init__(self, channel: Channel, flush: Callable[[], None]) -> None:
        self._channel = channel
        self._flush = flush
        self._pid = os.getpid()

    def tell(self, signal: Signal) -> None:
        if os.getpid() == self._pid:
            self._channel.tell(signal)

    def ask(self, question: Question) -> Any:
        if os.getpid() == self._pid:
            return self._channel.ask(question)
        if question.about == "cancelled":
            return False  # a copy is killed along with its worker
        raise RuntimeError(
            f"A forked process cannot ask for its worker's {question.about}. "
            "Read what it needs before the fork."
        )

    def end_copy(self, error: BaseException | None = None) -> None:
        """Call this wherever users' code returns or raises."""
        if os.getpid() != self._pid:
            exit_copy(error, self._flush)


def exit_copy(error: BaseException | None, flush: Callable[[], None]) -> None:
    """Exits with the status that a script would have, but runs none of the worker's clean-up."""
    status = 1
    try:
        if error is None:
            status = 0
        elif not isinstance(error, SystemExit):
            traceback.print_exception(error)
        elif error.code is None or isinstance(error.code, int):
            status = (error.code or 0) % 256
        else:
            print(error.code, file=sys.stderr)
        with suppress(OSError):
            flush()
    finally:
        os._exit(status)

"""Lends the command's terminal to one worker's debugger at a time."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from enum import Enum

_STDIN = 0


class Request(Enum):
    """From a worker to its runner. `BORROW` is answered with a `Terminal.lend`."""

    BORROW = 1
    GIVE_BACK = 2


class Terminal:
    def __init__(self) -> None:
        self.clear: Callable[[], None] = lambda: None  # takes a live display off the screen
        self.above_display: Callable[[bytes], None] | None = None  # prints without tearing it
        self._borrower: object = None
        self._lock = threading.Lock()

    @property
    def lent(self) -> bool:
        return self._borrower is not None

    def lend(self, borrower: object) -> str | None:
        """The terminal's path, "" while another has it, or `None` if nobody could type at it."""
        if not os.isatty(_STDIN):
            return None
        with suppress(OSError):  # only a controlling terminal has a foreground
            if os.tcgetpgrp(_STDIN) != os.getpgrp():
                return None
        with self._lock:
            if self._borrower not in (None, borrower):
                return ""
            self._borrower = borrower
        self.clear()
        return os.ttyname(_STDIN)

    def take_back(self, borrower: object) -> None:
        with self._lock:
            if self._borrower is borrower:
                self._borrower = None


TERMINAL = Terminal()

"""`breakpoint()` in a worker, which has no standard input of its own."""

import os
import pdb
import sys
import threading
import time
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import IO, Any

from fanfold.adapters.runner.terminal import Request

_POLL = 0.05
_CALLERS = ("fanfold.sdk.binding", "fanfold.sdk.performer")  # a step into these leaves the worker

# Whatever its runner answers, or `None` where no attempt is under way.
Ask = Callable[[Request], str | None]


def install(ask: Ask) -> None:
    """`breakpoint()` looks `pdb.set_trace` up each time, unless PYTHONBREAKPOINT says otherwise."""

    def set_trace(*, header: str | None = None, **_: object) -> None:
        _Debugger(ask, header).set_trace(sys._getframe(1))

    pdb.set_trace = set_trace
    # pdb has its own references to these, and an app may have modules of the same names.
    for name in ("cmd", "code"):
        sys.modules.pop(name, None)


class _Debugger(pdb.Pdb):
    _prompting = threading.RLock()  # the threads of one worker take turns too

    def __init__(self, ask: Ask, header: str | None) -> None:
        # Naming an output keeps pdb from reading through `input`.
        super().__init__(stdout=sys.stderr, skip=["fanfold.adapters.*"], nosigint=True)
        self._ask = ask
        self._header = header
        self._leaving = False

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        with self._prompting:
            if frame is None or frame.f_globals.get("__name__") in _CALLERS:
                self.set_continue()
            elif (terminal := self._borrow()) is None:
                _say_passed(frame.f_code.co_filename, frame.f_code.co_name)
                self.set_continue()
            else:
                self.stdin, self.stdout = terminal
                if self._header:
                    self.message(self._header)
                self._header, self._leaving = None, False
                super().interaction(frame, traceback)
            if self._leaving:
                self._ask(Request.GIVE_BACK)

    def set_continue(self) -> None:
        self._leaving = True
        super().set_continue()

    def set_quit(self) -> None:
        self._leaving = True
        super().set_quit()

    def _borrow(self) -> tuple[IO[str], IO[str]] | None:
        while (path := self._ask(Request.BORROW)) == "":
            time.sleep(_POLL)
        try:
            return None if path is None else _open(path)
        except OSError:  # it belongs to another user, as after `su`
            return None


@cache
def _open(path: str) -> tuple[IO[str], IO[str]]:
    descriptor = os.open(path, os.O_RDWR | os.O_NOCTTY)
    return os.fdopen(descriptor), os.fdopen(os.dup(descriptor), "w", buffering=1)


@cache
def _say_passed(filename: str, function: str) -> None:
    print(
        f"Passed over a breakpoint in {function} ({filename}): only a running worker stops, "
        "under `fanfold run`, `resume` or `dev` on a terminal.",
        file=sys.stderr,
    )

"""Passes what one worker prints to an output that it shares with others, in whole lines.

Workers print unbuffered, so that a crash loses nothing. `print` then writes a line in two parts,
between which another worker's would land.
"""

import os
import select
import threading
import tty
from contextlib import suppress

from fanfold.adapters.runner.terminal import TERMINAL

_CHUNK = 1 << 16
_LINE_MILLISECONDS = 200  # how long the rest of a line is waited for
_writing = threading.Lock()


class Relay:
    """Give `descriptor` to the worker, and then `start`."""

    def __init__(self, output: int) -> None:
        self._output = os.dup(output)
        if os.isatty(output):
            self._source, self.descriptor = os.openpty()
            tty.setraw(self.descriptor)
        else:
            self._source, self.descriptor = os.pipe()
        self._thread = threading.Thread(target=self._pass_on, daemon=True)

    def start(self) -> None:
        os.close(self.descriptor)
        self._thread.start()

    def join(self) -> None:
        self._thread.join(1)  # a daemon that the worker started may hold its end for ever

    def _pass_on(self) -> None:
        poll, rest, unended = select.poll(), b"", False
        poll.register(self._source, select.POLLIN)
        with suppress(OSError):  # which is how a pseudo-terminal ends
            while True:
                stalled = not poll.poll(_LINE_MILLISECONDS if rest else None)
                if not stalled:
                    if not (data := os.read(self._source, _CHUNK)):
                        break
                    rest += data
                end = _ready(rest, stalled)
                if end:
                    self._write(rest[:end])
                    rest, unended = rest[end:], not rest[:end].endswith(b"\n")
        if rest or unended:
            self._write(rest + b"\n")
        os.close(self._source)
        os.close(self._output)

    def _write(self, data: bytes) -> None:
        with _writing, suppress(OSError):  # nobody reads it, which is no fault of the worker's
            if above_display := TERMINAL.above_display:
                above_display(data)
                return
            while data:
                data = data[os.write(self._output, data) :]


def _ready(printed: bytes, stalled: bool) -> int:
    """How many bytes can be passed on."""
    if TERMINAL.above_display:  # which would overwrite a line that has not ended
        return printed.rfind(b"\n") + 1
    end = max(printed.rfind(b"\n"), printed.rfind(b"\r")) + 1
    return len(printed) if stalled or len(printed) - end >= _CHUNK else end

"""A worker's process, as its supervisor starts, hears and ends it."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

from fanfold.adapters.runner.output import Relay
from fanfold.adapters.runner.shutdown import EXIT_SECONDS, STOP, STOP_SECONDS
from fanfold.adapters.runner.wire import END, Wire

_BOOT = (
    "import json, sys; sys.path[:], *arguments = json.loads(sys.argv.pop()); "
    "from fanfold.adapters.runner.child import main; main(*arguments)"
)
_IMPORT_SECONDS = 300.0
_ALIVE_CHECK = 1.0  # a worker's own children may keep its socket open after it has died
_EXIT_CHECK = 0.002


class WorkerProcess:
    def __init__(self, reference: str, output: int | None) -> None:
        ours, theirs = socket.socketpair()
        theirs_alive, self._lifeline = os.pipe()
        descriptors = (theirs.fileno(), theirs_alive)
        self._relay = None if output is None else Relay(output)
        printed = self._relay.descriptor if self._relay else None
        # With one seed, a splitter that walks a set of strings does so in one order on a retry.
        seed = {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED") or "0"}
        arguments = json.dumps([sys.path, reference, *descriptors])
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-Pu", "-c", _BOOT, arguments],
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=printed,
                env=os.environ | seed,
                pass_fds=descriptors,
                start_new_session=True,  # so that a kill takes its own children too
            )
        finally:
            theirs.close()
            os.close(theirs_alive)
            if self._relay:
                self._relay.start()
        self.wire = Wire(ours)
        self.ready = False
        self._busy = False
        self._poll = select.poll()
        self._poll.register(ours, select.POLLIN)
        self._deadline: float | None = None  # for its exit, once it has been told to
        self._stopped = False
        self._how = ""
        self._telling = threading.Lock()
        self._ending = threading.Lock()

    @property
    def usable(self) -> bool:
        return self._deadline is None and self.process.poll() is None

    def begin(self, message: object) -> None:
        """Sends something to do. The process is busy until `rest`."""
        with self._telling:
            if self._deadline is not None:
                raise EOFError
            self._busy = True
        self.send(message)

    def rest(self) -> None:
        self._busy = False

    def send(self, message: object) -> None:
        try:
            self.wire.send(message)
        except ConnectionError:
            raise EOFError from None

    def listen(self, seconds: float) -> None:
        """Waits up to `seconds` for messages. Raises `EOFError` if the process has died."""
        if self._poll.poll(1000 * min(seconds, _ALIVE_CHECK)):
            self.wire.read()
        elif self.process.poll() is not None and not self._poll.poll(0):
            raise EOFError

    def reply(self) -> Any:
        deadline = time.monotonic() + _IMPORT_SECONDS
        while not self.wire.inbox:
            if time.monotonic() > deadline:
                raise TimeoutError(f"The app took over {_IMPORT_SECONDS:g} s to import.")
            self.listen(_ALIVE_CHECK)
        return self.wire.inbox.popleft()

    def dismiss(self) -> None:
        """Has an idle process exit, and stops any other. Does not wait, and suits any thread."""
        with self._telling:
            if self._deadline is not None:
                return
            if self._is_idle():
                self._deadline = time.monotonic() + EXIT_SECONDS
                with suppress(EOFError):
                    self.send(END)
            else:
                self._stop()

    def end(self, patience: float = 0) -> str:
        """Returns how the process ended. It is dismissed if it outlasts `patience`."""
        with self._ending:
            if not self._how:
                self._wait(time.monotonic() + patience)
                self.dismiss()
                if not self._wait(self._deadline) and not self._stopped:
                    print(
                        f"A worker took over {EXIT_SECONDS:g} s to exit, and was stopped.",
                        file=sys.stderr,
                    )
                    self._stop()
                    self._wait(self._deadline)
                self._signal(signal.SIGKILL)
                self._how = _describe(self.process.wait(), self._stopped)
                self.wire.socket.close()
                os.close(self._lifeline)
                if self._relay:
                    self._relay.join()
            return self._how

    def _is_idle(self) -> bool:
        if self.ready:
            return not self._busy
        imported = select.poll()  # another thread may be in `listen`
        imported.register(self.wire.socket, select.POLLIN)
        return bool(imported.poll(0))

    def _stop(self) -> None:
        self._stopped = self.process.poll() is None
        self._deadline = time.monotonic() + STOP_SECONDS
        self._signal(STOP)
        with suppress(OSError):
            self.wire.socket.shutdown(socket.SHUT_RDWR)  # wakes a thread that listens

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)

    def _wait(self, until: float | None) -> bool:
        """Whether it has exited by then. `Popen.wait` may notice that 50 ms late."""
        while self.process.poll() is None:
            if until is None or time.monotonic() >= until:
                return False
            time.sleep(_EXIT_CHECK)
        return True


def _describe(code: int, stopped: bool) -> str:
    if stopped:
        return "was stopped"
    if code >= 0:
        return f"exited with status {code}"
    hint = " (it may have run out of memory)" if code == -signal.SIGKILL else ""
    return f"was killed by signal {-code}, {signal.strsignal(-code)}{hint}"

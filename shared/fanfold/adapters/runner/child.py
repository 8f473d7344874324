"""The worker's process: imports the user's app once, then does one call after another."""

import gc
import logging
import os
import socket
import threading
import time
import traceback
from contextlib import suppress
from typing import Any

from fanfold.adapters.runner import debugger
from fanfold.adapters.runner.open_files import OpenFiles
from fanfold.adapters.runner.shutdown import Ending, stop
from fanfold.adapters.runner.terminal import Request
from fanfold.adapters.runner.wire import DESCRIBE, END, Wire
from fanfold.core.failures import Code
from fanfold.core.refusals import Refusal
from fanfold.engine.supervisor.protocol import Failed, Question, Signal
from fanfold.sdk.app import App
from fanfold.sdk.forks import exit_copy
from fanfold.sdk.loader import load_app
from fanfold.sdk.performer import perform


class _Channel:
    """Safe to use from a worker's own threads."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._lock = threading.RLock()  # a debugger may stop inside it, and then asks too
        self.open = True

    def tell(self, signal: Signal) -> None:
        with self._lock:
            if self.open:
                _send(self._wire, signal)

    def ask(self, question: Question | Request) -> Any:
        with self._lock:
            if not self.open:
                raise RuntimeError("The attempt that this context belongs to has ended.")
            _send(self._wire, question)
            return _receive(self._wire)

    def close(self) -> None:
        with self._lock:
            self.open = False
            _send(self._wire, None)


class _Worker:
    def __init__(self, wire: Wire, files: OpenFiles) -> None:
        self._wire = wire
        self._files = files
        self._pid = os.getpid()
        self._channel: _Channel | None = None
        self._app: App | None = None
        self._trouble = self._trace = ""

    def load(self, reference: str) -> None:
        cause = None
        try:
            self._app = load_app(reference)
        except Refusal as error:
            cause = error.__cause__ or error
            self._trouble, self._trace = str(error), "".join(traceback.format_exception(cause))
        if os.getpid() != self._pid:
            exit_copy(cause, self._files.flush_quietly)
        self._files.search()
        with suppress(OSError):  # the first leaf fails with it
            self._files.keep()
        _show_logs()
        _send(self._wire, None)

    def serve(self) -> None:
        while (message := _receive(self._wire)) != END:
            if message == DESCRIBE:
                _send(self._wire, self._description())
                continue
            self._channel = channel = _Channel(self._wire)
            if self._app:
                perform(self._app, message, channel, time.time, self._files.keep)
            else:
                item, code = message.items[0].id, Code.MISSING_WORKER
                channel.tell(Failed(item, code, self._trouble, self._trace, True, time.time()))
            channel.close()
            if self._app is None:
                return  # the next attempt imports afresh

    def unload(self) -> None:
        """Lets Python finalise the app's objects at exit, which our references would prevent."""
        self._app = None
        gc.unfreeze()

    def ask_for_debugger(self, request: Request) -> Any:
        channel = self._channel
        if channel and channel.open and os.getpid() == self._pid:
            return channel.ask(request)
        return None

    def _description(self) -> object:
        try:
            return self._app.manifest().model_dump() if self._app else self._trouble
        except Refusal as error:
            return str(error)


def main(reference: str, descriptor: int, lifeline: int) -> None:
    os.set_inheritable(descriptor, False)
    gc.freeze()  # so that a search for files looks only at the app's objects
    files = OpenFiles()
    files.watch()
    ending = Ending(files, lifeline)
    worker = _Worker(Wire(socket.socket(fileno=descriptor)), files)
    debugger.install(worker.ask_for_debugger)
    worker.load(reference)
    worker.serve()
    worker.unload()
    ending.begin()


def _send(wire: Wire, message: object) -> None:
    try:
        wire.send(message)
    except ConnectionError:  # the supervisor is gone, which is not the app's to catch
        stop()


def _receive(wire: Wire) -> Any:
    try:
        return wire.receive()
    except EOFError:
        stop()


def _show_logs() -> None:
    """Unless the app has set logging up, `Context.log` goes to standard error."""
    if os.environ.get("FANFOLD_LOG_FORMAT") == "json":  # as in a deployment's pools
        from fanfold.adapters.logs import json_handler

        logging.basicConfig(handlers=[json_handler()])
    else:
        logging.basicConfig(format="%(levelname)s %(message)s")
    log = logging.getLogger("fanfold.worker")
    log.setLevel(log.level or logging.INFO)

"""Runs workers in the calling thread: for tests and debuggers, where none need be killed."""

import time
from collections.abc import Callable
from typing import Any

from fanfold.engine.supervisor.protocol import Call, Question, Signal, Watcher
from fanfold.sdk.app import App
from fanfold.sdk.outcomes import Interrupted
from fanfold.sdk.performer import perform


class InlineRunner:
    """A worker that overruns is stopped when it next speaks to the engine, or returns."""

    def __init__(self, app: App, now: Callable[[], float] = time.time) -> None:
        self._app = app
        self._now = now

    def prepare(self) -> None:
        pass

    def interrupt(self) -> None:
        pass

    def close(self) -> None:
        pass

    def run(self, call: Call, watcher: Watcher) -> str | None:
        try:
            perform(self._app, call, _Channel(watcher), self._now)
        except Interrupted as interrupted:
            if interrupted.__cause__:
                raise interrupted.__cause__ from None
        return None


class _Channel:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def tell(self, signal: Signal) -> None:
        self._relay(self._watcher.tell, signal)

    def ask(self, question: Question) -> Any:
        return self._relay(self._watcher.ask, question)

    def _relay(self, hear: Callable[[Any], Any], said: object) -> Any:
        try:
            while (wait := self._watcher.tick()) == 0:
                pass
            if wait is None:
                raise Interrupted
            return hear(said)
        except Exception as error:
            raise Interrupted from error  # the engine's trouble is not the worker's to catch

"""Takes attempts back from their workers, when the host must stop."""

import threading
from dataclasses import dataclass
from typing import Any

from fanfold.engine.supervisor.protocol import Call, Question, Runner, Signal, Watcher


@dataclass(frozen=True)
class Recallable:
    """Once `recalled`, kills the worker as its watcher could.

    The engine takes a stop that is neither a crash nor a time-out as no attempt at all: it gives
    the lease up, and the work is sent again at once.
    """

    runner: Runner
    recalled: threading.Event

    def prepare(self) -> None:
        self.runner.prepare()

    def run(self, call: Call, watcher: Watcher) -> str | None:
        return self.runner.run(call, _Watcher(watcher, self.recalled))


@dataclass(frozen=True)
class _Watcher:
    watcher: Watcher
    recalled: threading.Event

    def tell(self, signal: Signal) -> None:
        self.watcher.tell(signal)

    def ask(self, question: Question) -> Any:
        return self.watcher.ask(question)

    def tick(self) -> float | None:
        return None if self.recalled.is_set() else self.watcher.tick()

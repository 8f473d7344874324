"""The supervisor's end of a worker's process."""

from collections.abc import Sequence
from typing import Any

from fanfold.adapters.runner.process import WorkerProcess
from fanfold.adapters.runner.terminal import TERMINAL, Request
from fanfold.adapters.runner.wire import DESCRIBE
from fanfold.core.refusals import Invalid
from fanfold.engine.supervisor.protocol import Call, Paused, Question, Watcher


class SubprocessRunner:
    """Keeps one child process, and starts another when that one is killed or dies.

    What workers print goes to the descriptor `output`, or else where this process's output goes.
    A breakpoint stops only a `debuggable` one, and only if this process has a terminal.
    """

    def __init__(
        self, reference: str, output: int | None = None, *, debuggable: bool = False
    ) -> None:
        self._reference = reference
        self._output = output
        self._debuggable = debuggable
        self._child: WorkerProcess | None = None

    def boot(self) -> WorkerProcess:
        """Starts the child without waiting for it."""
        if self._child and not self._child.usable:
            self.close()
        self._child = child = self._child or WorkerProcess(self._reference, self._output)
        return child

    def prepare(self) -> None:
        self._ready()

    def describe(self) -> dict[str, Any]:
        """The app's manifest as plain JSON. Raises `Invalid` if the app cannot be loaded."""
        child = self._ready()
        child.begin(DESCRIBE)
        answer = child.reply()
        child.rest()
        if isinstance(answer, str):
            raise Invalid(answer)
        return dict(answer)

    def run(self, call: Call, watcher: Watcher) -> str | None:
        child = self._ready()
        try:
            if not self._converse(child, call, watcher):
                child.end()
            return None
        except EOFError:
            return child.end(patience=1)
        except BaseException:
            child.end()
            raise
        finally:
            TERMINAL.take_back(self)

    def interrupt(self) -> None:
        """Has the child end, from any thread, and does not wait for that."""
        if child := self._child:
            child.dismiss()

    def close(self) -> None:
        """Lets an idle child exit as a script does, and stops a busy one."""
        if child := self._child:
            child.end()
            if self._child is child:
                self._child = None

    def _ready(self) -> WorkerProcess:
        child = self.boot()
        try:
            child.ready = child.ready or child.reply() is None
        except (EOFError, TimeoutError) as error:
            how = child.end(patience=1)
            raise Invalid(str(error) or f"The process that imports the app {how}.") from None
        return child

    def _converse(self, child: WorkerProcess, call: Call, watcher: Watcher) -> bool:
        """Returns false if the watcher wants the worker killed."""
        inbox = child.wire.inbox
        child.begin(call)
        while (wait := watcher.tick()) is not None:
            child.listen(wait)
            while inbox:
                message = inbox.popleft()
                if message is None:
                    child.rest()
                    return True
                if isinstance(message, Question):
                    child.send(watcher.ask(message))
                elif type(message) is Request:
                    child.send(self._debug(message, watcher))
                else:
                    watcher.tell(message)
        return False

    def _debug(self, request: Request, watcher: Watcher) -> str | None:
        path = None
        if request is Request.GIVE_BACK:
            TERMINAL.take_back(self)
        elif self._debuggable:
            path = TERMINAL.lend(self)
        watcher.tell(Paused(path is not None))  # a wait for the terminal costs no time either
        return path


def close_all(runners: Sequence[SubprocessRunner]) -> None:
    """Their children exit side by side, so that many take no longer than one."""
    for runner in runners:
        runner.interrupt()
    for runner in runners:
        runner.close()

"""A worker's process: a task of its own, which its supervisor hears, outwaits and kills."""

from collections import deque

from greenlet import GreenletExit

from fanfold.engine.supervisor.protocol import Question
from fanfold.sdk.outcomes import Interrupted
from fanfold.sdk.performer import perform
from tests.virtual_aws import figures

_FINISHED = object()
_PIPE = 1_000  # signals that a worker may be ahead of its supervisor


class Exit(Interrupted):
    """A worker raises this as it would call `os._exit`."""


class VirtualRunner:
    def __init__(self, kernel, app):
        self._kernel = kernel
        self._app = app
        self._memory = set()

    def prepare(self):
        pass

    def run(self, call, watcher):
        process = _Process(self._kernel)
        self._kernel.host.memory = self._memory
        try:
            return process.run(self._app, call, watcher)
        finally:
            if not process.finished:  # so it was killed, or died
                self._memory = set()


class _Process:
    def __init__(self, kernel):
        self._kernel = kernel
        self._said = deque()
        self._wake_supervisor = self._wake_worker = self._answer = None
        self._killed = self.finished = False

    def tell(self, signal):
        while len(self._said) >= _PIPE:
            self._kernel.sleep(0.005)
        if self._killed:
            raise Interrupted
        if not isinstance(signal, Question):
            self._kernel.host.owed += figures.SIGNAL_CPU
        self._said.append(signal)
        if self._wake_supervisor:
            self._kernel.later(0, self._wake_supervisor)
            self._wake_supervisor = None

    def ask(self, question):
        self.tell(question)
        self._wake_worker = self._kernel.waker()
        self._kernel.suspend()
        if isinstance(self._answer, list):
            self._kernel.host.owed += figures.SIGNAL_CPU * len(self._answer)
        return self._answer

    def run(self, app, call, watcher):
        kernel = self._kernel

        def work():
            try:
                try:
                    perform(app, call, self, kernel.now)
                    self.tell(_FINISHED)
                except Exit as death:
                    self.tell(death)
            except (Interrupted, GreenletExit):
                pass

        worker = kernel.spawn(work, kernel.host)
        try:
            while (wait := watcher.tick()) is not None:
                if not self._said:
                    self._wake_supervisor = kernel.waker()
                    kernel.later(wait + 1e-4, self._wake_supervisor)
                    kernel.suspend()
                    self._wake_supervisor = None
                for _ in range(len(self._said)):
                    said = self._said.popleft()
                    if said is _FINISHED or isinstance(said, Exit):
                        self.finished = said is _FINISHED
                        return None if said is _FINISHED else "exited with status 1"
                    if isinstance(said, Question):
                        self._answer = watcher.ask(said)
                        kernel.later(0, self._wake_worker)
                    else:
                        watcher.tell(said)
            return None
        finally:
            self._killed = True
            kernel.kill(worker)

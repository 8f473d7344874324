"""A Lambda: instances that start cold and keep their own caches, on a share of a core."""

from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module

from fanfold.costs.invocations import invocation
from fanfold.engine.calls import Question
from fanfold_functions import worker
from fanfold_functions.instance import Instance
from tests.costs.model import figures
from tests.simulation.runner import SimulatedRunner, _Process

_PIPE = 1_000  # signals that a worker may be ahead of its supervisor


@dataclass
class Processor:
    """Computing takes no virtual time, so it is owed, and paid before the next request."""

    share: float
    owed: float = 0.0

    def pay(self, kernel):
        seconds, self.owed = self.owed / self.share, 0.0
        kernel.sleep(seconds)


processor = ContextVar("processor", default=None)


class Lambda:
    def __init__(self, region, function, memory):
        self._region = region
        self._environment = function.environment
        self._handler = import_module(function.module).handler
        self._is_worker = self._handler is worker.handler
        self._warm = []
        self.memory = memory
        self.seconds = 0.0  # billed, which includes cold starts

    def invoke(self, event):
        region, kernel = self._region, self._region.kernel
        kernel.sleep(kernel.rng.uniform(*figures.INVOKE))
        started = kernel.time
        instance = self._warm.pop() if self._warm else self._cold()
        processor.set(own := Processor(min(1.0, self.memory / figures.WHOLE_CORE_MB)))
        with invocation(region.meter), region.trace.handling(event):
            answer = self._handler.handle(event, instance)
        own.pay(kernel)
        self.seconds += kernel.time - started
        self._warm.append(instance)
        return answer

    def _cold(self):
        region = self._region
        region.kernel.sleep(figures.WORKER_COLD_START if self._is_worker else figures.COLD_START)
        instance = Instance(self._environment, region.clients, region.kernel, region.manifest)
        if self._is_worker:
            instance.provide(worker.runner, _Runner(region.kernel, region.app))
        return instance


class _Runner(SimulatedRunner):
    memory = None

    def run(self, call, watcher):
        process = _Piped(self._kernel, processor.get())
        process.memory, self.memory = self.memory or set(), None
        ended = process.run(self._app, call, watcher)
        self.memory = process.memory if process.finished else None
        return ended


class _Piped(_Process):
    def __init__(self, kernel, processor):
        super().__init__(kernel)
        self._processor = processor

    def tell(self, signal):
        while len(self._said) >= _PIPE:
            self._kernel.sleep(0.005)
        if not isinstance(signal, Question):
            self._processor.owed += figures.SIGNAL_CPU
        super().tell(signal)

    def ask(self, question):
        answer = super().ask(question)
        if isinstance(answer, list):
            self._processor.owed += figures.SIGNAL_CPU * len(answer)
        return answer

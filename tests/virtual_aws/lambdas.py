"""A Lambda: instances that start cold and keep their own caches, on a share of a core."""

from contextlib import nullcontext
from importlib import import_module

from fanfold.costs.invocations import invocation
from fanfold_functions import worker
from fanfold_functions.instance import Instance
from tests.virtual_aws import figures
from tests.virtual_aws.faults import expect
from tests.virtual_aws.kernel import Crash
from tests.virtual_aws.runner import VirtualRunner


class Lambda:
    def __init__(self, region, function, memory):
        self._region = region
        self._environment = function.environment
        self._handler = import_module(function.module).handler
        self._is_worker = self._handler is worker.handler
        self._warm = []
        self.memory = memory
        self.seconds = 0.0  # billed, which includes cold starts

    def failures(self, records, identifiers):
        """Invokes it on a batch, and returns which of the `identifiers` it did not handle."""
        if (answer := self.invoke({"Records": records})) is None:
            return set(identifiers)
        return {failure["itemIdentifier"] for failure in answer["batchItemFailures"]}

    def invoke(self, event):
        """Gives `None` if the handler raised, or its instance crashed."""
        region, kernel = self._region, self._region.kernel
        kernel.sleep(kernel.rng.uniform(*figures.INVOKE))
        region.network.move_to_new_host(share=min(1.0, self.memory / figures.WHOLE_CORE_MB))
        started, answer = kernel.time, None
        instance = self._warm.pop() if self._warm else self._cold()
        traced = region.trace.handling(event) if region.trace else nullcontext()
        try:
            with invocation(region.meter), traced:
                answer = self._handler.handle(event, instance)
        except (Exception, Crash) as error:
            expect(error)
        kernel.compute()
        self.seconds += kernel.time - started
        if not kernel.host.dead:
            self._warm.append(instance)
        return answer

    def _cold(self):
        region = self._region
        region.kernel.sleep(figures.WORKER_COLD_START if self._is_worker else figures.COLD_START)
        instance = Instance(self._environment, region.clients, region.kernel, region.manifest)
        if self._is_worker:
            instance.provide(worker.runner, VirtualRunner(region.kernel, region.app))
        return instance

"""One new deployment, with every Lambda cold."""

import io
from contextlib import ExitStack, redirect_stdout
from functools import partial
from unittest.mock import patch

from fanfold.adapters.aws.deployment import Deployment
from fanfold.adapters.aws.items import row_of
from fanfold.costs.boundary import Boundary
from fanfold.costs.invocations import output_metered
from fanfold.costs.meter import Meter
from fanfold.engine.engine import Engine
from fanfold.engine.runs import commands
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS
from tests.costs.model.clients import ModelClients, Threads
from tests.costs.model.lambdas import Lambda
from tests.costs.model.mappings import Queue, Stream
from tests.costs.model.table import Table, Throughput
from tests.costs.model.wiring import wiring
from tests.costs.trace import Trace
from tests.simulation.kernel import Kernel, Violation

_MINUTE = 60.0
_PATIENCE = 2 * 86_400.0


class Region:
    """`make_app` gets the function with which its workers pass time."""

    def __init__(self, make_app, *, seed=0, stream_batch_size=None, workers=None, sweeps=True):
        self.kernel = kernel = Kernel(seed)
        self.app = make_app(kernel.sleep)
        self.manifest = self.app.manifest()
        self.meter, self.trace = Meter(kernel.now), Trace()
        self.boundary = Boundary(self.meter)
        self.throughput = Throughput(kernel)
        self.clients = ModelClients(self, wiring().sdk_attempts)
        self.lambdas, self.queues = {}, {}
        for function in wiring().functions:
            name, mapping = function.module.rpartition(".")[2], function.mapping
            self.lambdas[name] = made = Lambda(self, function, wiring().memory[function.module])
            if name == "relay":
                self._stream = Stream(kernel, made, mapping, stream_batch_size)
                deployment = Deployment.read(function.environment)
            elif mapping:
                ceiling = workers if name == "worker" else None
                self.queues[name] = Queue(kernel, self.boundary, made, mapping, ceiling)
        names = deployment.state_table, deployment.definitions_table
        self._named = {name: Table(name, self.throughput) for name in names}
        self._named |= {queue.name: queue for queue in self.queues.values()}
        self._state = self._named[deployment.state_table]
        self._state.watchers.append(self._stream.append)
        self._api = Engine(deployment.ports(self.clients, kernel), self.manifest)
        self._sweeps = sweeps
        kernel.later(kernel.random() * _MINUTE, self._each_minute)

    def __enter__(self):
        with ExitStack() as stack:
            stack.enter_context(redirect_stdout(io.StringIO()))
            stack.enter_context(output_metered())
            pool = partial(Threads, self.kernel)
            stack.enter_context(patch("fanfold.adapters.aws.queues.ThreadPoolExecutor", pool))
            stack.callback(self.kernel.close)
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._opened.close()

    def start(self, process_type, args, tenant="default"):
        """Returns a function that gives the run as it then is."""
        run = commands.start(self._api, tenant, process_type, args)
        key = keys.process(tenant, run.id)
        return lambda: PROCESS.decode(row_of(self._state.peek(key)[0])).state

    def advance(self, seconds):
        until = self.kernel.time + seconds
        self.kernel.later(seconds, lambda: None)
        self.kernel.run(until)

    def settle(self):
        """Runs until no row has anything pending, and no message is left."""
        until = self.kernel.time + _PATIENCE
        while (
            self._state.due() or self._stream.reading or any(q.held for q in self.queues.values())
        ):
            assert self.kernel.time < until, "The run hangs."
            self.advance(1.0)

    def answer(self, service, method, request):
        if service == "events":
            return {"FailedEntryCount": 0}
        match request:
            case {"TableName": name} | {"Dimensions": [{"Value": name}]}:
                pass
            case {"RequestItems": tables}:
                (name,) = tables
            case {"QueueUrl": url}:
                name = url.rpartition("/")[2]
            case _:
                name = None
        # No `Exception`, which a handler would take for a passing fault of AWS.
        if not hasattr(self._named.get(name), method):
            raise Violation(f"The model does not answer {service}.{method}.")
        return getattr(self._named[name], method)(request)

    def _each_minute(self):
        self.kernel.later(_MINUTE, self._each_minute)
        for queue in self.queues.values():
            queue.report_age()
        if self._sweeps:
            event = {"detail-type": "Scheduled Event", "detail": {}}
            self.kernel.spawn(lambda: self.lambdas["sweeper"].invoke(event))

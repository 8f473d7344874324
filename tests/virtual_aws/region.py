"""One new deployment of an app, with every Lambda cold."""

import logging
from contextlib import ExitStack
from functools import partial
from math import inf
from unittest.mock import patch

from fanfold.adapters.aws import queues
from fanfold.adapters.aws.deployment import Deployment
from fanfold.core.refusals import Refusal
from fanfold.costs.boundary import Boundary
from fanfold.costs.invocations import output_metered
from fanfold.costs.meter import Meter
from fanfold.costs.prices import GB_SECOND
from fanfold.engine.engine import Engine
from fanfold.engine.outbox.sweeper import sweep
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS
from fanfold_functions import retries
from tests.virtual_aws.clients import Threads, VirtualClients
from tests.virtual_aws.faults import CALM, Faults, Network, expect
from tests.virtual_aws.kernel import Crash, Kernel, Violation
from tests.virtual_aws.lambdas import Lambda
from tests.virtual_aws.queues import Queue
from tests.virtual_aws.services import Bucket, Bus
from tests.virtual_aws.stream import Stream
from tests.virtual_aws.table import Table, Throughput
from tests.virtual_aws.wiring import wiring

_MINUTE = 60.0
_PATIENCE = 2 * 86_400.0


class Region:
    """Workers pass time with `kernel.sleep`. With `faults=None`, the seed draws them.

    Without `idle_sweeps`, a sweep that would find nothing is neither run nor billed.
    """

    def __init__(
        self,
        app,
        seed=0,
        faults=CALM,
        *,
        manifest=None,
        workers=None,
        stream_batch_size=None,
        sweeps=True,
        idle_sweeps=False,
        trace=None,
    ):
        self.app, self.manifest, self.trace = app, manifest or app.manifest(), trace
        self.kernel = kernel = Kernel(seed)
        self.network = network = Network(kernel, faults or Faults.drawn(kernel.rng))
        self.meter = Meter(lambda: kernel.time)
        self._boundary = Boundary(self.meter)
        self.throughput = Throughput(kernel)
        self.clients = VirtualClients(self, wiring().sdk_attempts)
        self.lambdas, self.queues = {}, {}
        for function in wiring().functions:
            name, mapping = function.module.rpartition(".")[2], function.mapping
            self.lambdas[name] = made = Lambda(self, function, wiring().memory[function.module])
            if name == "relay":
                stream = Stream(network, made, mapping, stream_batch_size)
                deployment = Deployment.read(function.environment)
            elif mapping:
                ceiling = workers if name == "worker" else None
                self.queues[name] = Queue(self, made, mapping, wiring().queue(mapping), ceiling)
        self.table = Table(deployment.state_table, network, self.throughput, stream)
        definitions = Table(deployment.definitions_table, network, self.throughput)
        self.bucket, self.bus = Bucket(kernel), Bus(network)
        self._named = {each.name: each for each in (self.table, definitions, *self.queues.values())}
        self._named |= {deployment.bucket: self.bucket, deployment.bus: self.bus}
        self.engine = Engine(deployment.ports(self.clients, kernel), self.manifest)  # the API's
        self._sweeps, self._idle_sweeps = sweeps, idle_sweeps
        self._next_minute = kernel.time + kernel.random() * _MINUTE

    def __enter__(self):
        with ExitStack() as stack:
            for owner, name, value in (
                (logging.Logger, "callHandlers", lambda *_: None),  # logs are billed, not shown
                (queues, "ThreadPoolExecutor", partial(Threads, self.kernel)),
                (queues, "MAX_DELAY", inf),  # so that a delay beyond SQS's shows, and is not cut
                (logging.getLogger(retries.__name__), "filters", [_expect_logged]),
                (logging.getLogger(sweep.__module__), "filters", [_expect_logged]),
            ):
                stack.enter_context(patch.object(owner, name, value))
            stack.enter_context(output_metered())
            stack.callback(self.kernel.close)
            self._opened = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._opened.close()

    @property
    def gb_seconds(self):
        return sum(each.seconds * each.memory / 1_024 for each in self.lambdas.values())

    @property
    def bill(self):
        """Dollars so far: every charge, and all Lambda time."""
        assert not self.meter.unpriced
        return self.meter.dollars + self.gb_seconds * GB_SECOND

    def calm(self):
        """Ends the faults."""
        self.network.faults = CALM

    def process(self, tenant, process_id):
        """As it is stored, read behind the network's back."""
        return PROCESS.decode(self.table.peek(keys.process(tenant, process_id))).state

    def call(self, tenant, request, *, after=0.0, tries=8, then=None):
        """Makes an API request, again after each server error. `then` gets its outcome."""

        def attempt():
            self.network.move_to_new_host(tenant=tenant)
            try:
                answer = request()
            except Refusal as refusal:
                answer = refusal
            except (Exception, Crash) as error:
                expect(error)
                if tries > 1:
                    self.call(tenant, request, after=2, tries=tries - 1, then=then)
                return
            if then:
                then(answer)

        self.kernel.spawn(attempt, after=after)

    def advance(self, seconds):
        until = self.kernel.time + seconds
        while self._next_minute <= until:
            self.kernel.run(self._next_minute)
            self._each_minute()
        self.kernel.run(until)

    def settle(self):
        """Runs until nothing is pending anywhere."""
        until = self.kernel.time + _PATIENCE
        self.kernel.run(self._next_minute)
        while self.kernel.tasks or self.table.due() or any(q.held for q in self.queues.values()):
            if self.kernel.time > until:
                raise Violation(f"These rows hang: {list(self.table.due())[:5]}")
            self._each_minute()
            self.kernel.run(self._next_minute)

    def answer(self, method, request):
        match request:
            case {"TableName": name} | {"Bucket": name} | {"Dimensions": [{"Value": name}]}:
                pass
            case {"QueueUrl": url}:
                name = url.rpartition("/")[2]
            case {"RequestItems": tables}:
                (name,) = tables
            case {"Entries": [{"EventBusName": name}]}:
                pass
            case _:
                name = None
        # No `Exception`, which a handler would take for a passing fault of AWS.
        if not hasattr(self._named.get(name), method):
            raise Violation(f"The virtual AWS does not answer {method} for {name}.")
        return getattr(self._named[name], method)(request)

    def saw(self, *call):
        self._boundary.saw(*call)
        if self.trace:
            self.trace.saw(*call)

    def _each_minute(self):
        self._next_minute += _MINUTE
        for queue in self.queues.values():
            queue.report_age()
        soon = f"{int(self.kernel.time) + 5:011}"  # after a cold start, by a clock that is ahead
        if self._sweeps and (
            self._idle_sweeps or any(at < soon for at in self.table.due().values())
        ):
            event = {"detail-type": "Scheduled Event", "detail": {}}
            self.kernel.spawn(lambda: self.lambdas["sweeper"].invoke(event))


def _expect_logged(record):
    expect(record.exc_info[1])
    return True

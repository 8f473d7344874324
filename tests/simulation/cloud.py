"""One simulated deployment of an app."""

import json
import logging

from fanfold.adapters.local.blobs import MemoryBlobs
from fanfold.core.queues import is_pool_queue
from fanfold.core.refusals import Refusal
from fanfold.engine.engine import Engine
from fanfold.engine.outbox.dispatch import deliver
from fanfold.engine.outbox.poison_messages import bury
from fanfold.engine.outbox.relay import relay
from fanfold.engine.outbox.sweeper import sweep
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PROCESS
from fanfold.engine.store.ports import Index, Ports
from fanfold.engine.store.values import blob_name
from tests.simulation.faults import Faults, Network
from tests.simulation.kernel import Crash, Host, Kernel, Violation
from tests.simulation.runner import SimulatedRunner
from tests.simulation.services import Blobs, Queues, Table

_VISIBILITY = 900.0
_SWEEPER_LOG = logging.getLogger(sweep.__module__)


class Cloud:
    """Workers pass time with `kernel.sleep`. Outside a task, calls take none and never fail."""

    def __init__(self, app, seed, faults=None, *, settings=None, workers=50, manifest=None):
        self.kernel = kernel = Kernel(seed)
        self.network = network = Network(kernel, Faults())
        self.faults = Faults.drawn(kernel.rng) if faults is None else faults
        self.table = Table(network, self._stream)
        self.queues = Queues(network, self._invoke, lambda q: workers if is_pool_queue(q) else 50)
        self.listeners = []  # of the bus
        ports = Ports(self.table, Table(network), self.queues, Blobs(network), self, None, kernel)
        self.engine = Engine(ports, manifest or app.manifest(), settings)
        self.sweeps = True
        self._runner = SimulatedRunner(kernel, app)
        self._sweeping = False

    def __enter__(self):
        _SWEEPER_LOG.addFilter(self._logged)
        return self

    def __exit__(self, *_):
        _SWEEPER_LOG.removeFilter(self._logged)
        self.kernel.close()

    def calm(self):
        """Ends the faults."""
        self.faults = self.network.faults = Faults()

    def call(self, tenant, request, *, after=0.0, tries=8, then=None):
        """Makes an API request, again after each server error. `then` gets its outcome."""

        def attempt():
            try:
                answer = request()
            except Refusal as refusal:
                answer = refusal
            except (Exception, Crash):
                if tries > 1:
                    self.call(tenant, request, after=2, tries=tries - 1, then=then)
                return
            if then:
                then(answer)

        self.kernel.spawn(attempt, self._host(tenant), after)

    def settle(self, patience=2 * 86_400.0):
        """Runs until nothing is pending anywhere."""
        self.network.faults = self.faults
        if not self._sweeping:
            self._sweeping = True
            self.kernel.later(self.engine.settings.sweep_interval, self._sweep)
        quiet = self.kernel.run(self.kernel.time + patience)
        self.network.faults = Faults()
        if not quiet or self._open_rows():
            raise Violation(f"These rows hang: {self._open_rows()[:5]}")

    def peek(self, tenant, process_id):
        """A process's large input, read behind the network's back."""
        value = PROCESS.decode(self.table.peek(keys.process(tenant, process_id))).state.input
        return json.loads(MemoryBlobs.get(self.engine.ports.blobs, blob_name(value)))

    def publish(self, event, detail):
        self.network.request()
        for _ in range(1 + self.kernel.chance(self.network.faults.repeat)):
            for listener in self.listeners:
                listener(event, json.loads(detail))
        self.network.hop()

    def _open_rows(self):
        return [
            key
            for (index, _), keys in self.table.indexes.items()
            if index is Index.DUE
            for key in keys
        ]

    def _host(self, tenant):
        skewed = self.kernel.chance(self.faults.skew)
        return Host(tenant, self.kernel.rng.uniform(-2, 2) if skewed else 0.0)

    def _stream(self, change, tries=3):
        def forward():
            try:
                failed = relay([change], self.queues, self.kernel)
            except (Exception, Crash):
                failed = True
            if failed and tries > 1:
                self._stream(change, tries - 1)

        self.kernel.spawn(forward, self._host(None), 0.1 + self.network.latency())

    def _invoke(self, envelope, deliveries, done):
        def invocation():
            runner = self._runner if is_pool_queue(envelope.queue) else None
            try:
                if self.kernel.chance(self.network.faults.poison):
                    bury(self.engine, envelope.body, "It was received too often.")
                else:
                    deliver(self.engine, envelope.body, runner, deliveries=deliveries)
            except Exception as error:
                self._expect(error)
                self.queues.put(envelope, 2 ** (deliveries - 1), deliveries + 1)
            except Crash:
                self.queues.put(envelope, _VISIBILITY, deliveries + 1)
            done()

        self.kernel.spawn(invocation, self._host(envelope.tenant))

    def _expect(self, error):
        """The engine retries its own bugs too, and would often get away with it."""
        if not isinstance(error, ConnectionError | TimeoutError):
            raise Violation(f"The engine raised {error!r}.") from error

    def _logged(self, record):
        self._expect(record.exc_info[1])
        return False

    def _sweep(self):
        """The schedule stops when nothing else is left, so that a run of the kernel can end."""
        interval = self.engine.settings.sweep_interval
        self._sweeping = self.sweeps and bool(self._open_rows() or self.kernel.busy)
        if self._sweeping:
            self.kernel.later(interval, self._sweep)
            if self._overdue():
                self.kernel.spawn(lambda: self._sweep_once(interval), self._host(None))

    def _overdue(self):
        now = f"{int(self.kernel.time) + 3:011}"
        indexes = self.table.indexes.items()
        return any(
            at < now for (index, _), keys in indexes if index is Index.DUE for at in keys.values()
        )

    def _sweep_once(self, seconds):
        try:
            sweep(self.engine, seconds)
        except Exception as error:
            self._expect(error)

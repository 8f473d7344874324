"""The AWS home on moto, driven as `LocalHome` is."""

import logging
import threading
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any

from fanfold.adapters.aws.deployment import variable
from fanfold.adapters.clock import ShiftedClock
from fanfold.adapters.local.bus import MemoryBus
from fanfold.adapters.local.home import LocalRunner
from fanfold.adapters.runner import SubprocessRunner, close_all
from fanfold.core.manifest import Manifest
from fanfold.core.queues import DEFAULT_POOL
from fanfold.emulation.lambdas import Lambdas
from fanfold.emulation.mappings import Event
from fanfold.emulation.moto_server import mocked_aws, no_aws_for_subprocesses, tapped
from fanfold.emulation.roles import RoleClients
from fanfold.emulation.stack import Stack
from fanfold.emulation.template import template
from fanfold.emulation.timers import Scheduler, report_backlogs
from fanfold.engine.engine import Engine
from fanfold.engine.settings import Settings
from fanfold.engine.store.ports import MAX_DELAY
from fanfold.sdk.app import App
from fanfold.sdk.inline import InlineRunner

_POLL = 0.02

_log = logging.getLogger(__name__)


def _pools_of(manifest: Manifest) -> frozenset[str]:
    pools = {definition.pool for definition in manifest.definitions.values()}
    pools |= {subscription.pool for subscription in manifest.subscriptions.values()}
    pools |= {pool for _, pool, _ in manifest.manager_needs()}
    return frozenset({DEFAULT_POOL, *pools})


class MotoHome(AbstractContextManager["MotoHome"]):
    """After `start` it works in the background. Without, `drain` does the work.

    From its making until `close`, this process's boto3 reaches only moto, so open one at a time.
    An `App` runs its workers in threads, and a reference to one in subprocesses that print to the
    descriptor `output`. `twice` delivers every message and stream record two times.
    """

    def __init__(
        self,
        app: str | App,
        *,
        settings: Settings | None = None,
        workers: int = 1,
        clock: ShiftedClock | None = None,
        twice: bool = False,
        stream_batch_size: int | None = None,
        output: int | None = None,
    ) -> None:
        self.clock = clock or ShiftedClock()
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None
        self._requesting = threading.Lock()  # an instance takes one request at a time
        settings = settings or Settings()
        with ExitStack() as opened:
            self.clients = opened.enter_context(mocked_aws(self.clock))
            manifest = self._load(app, workers, output, opened)
            pools = _pools_of(manifest)
            given = {variable("settings"): settings.model_dump_json()}
            functions = [
                replace(each, environment=each.environment | given)
                for each in Stack(template(pools), self.clients).functions
            ]
            # A worker here has no time limit, as in a long-running pool.
            manifest = manifest.model_copy(update={"pools": dict.fromkeys(pools)})
            self.lambdas = Lambdas(
                functions,
                self.clients,
                self.clock,
                manifest,
                self.runners,
                twice=twice,
                stream_batch_size=stream_batch_size,
            )
            self.deployment = self.lambdas.instances["api"].deployment
            ports = self.deployment.ports(RoleClients(self.clients), self.clock)
            self.engine = Engine(ports, manifest, settings)
            self.bus = MemoryBus()
            opened.enter_context(tapped(self.clients, self._keep_events, ["events"]))
            group = self.deployment.schedule_group
            self._scheduler = Scheduler(self.clients, group, self.clock.now())
            self._opened = opened.pop_all()

    def _load(
        self, app: str | App, workers: int, output: int | None, opened: ExitStack
    ) -> Manifest:
        self.runners: list[LocalRunner]
        if isinstance(app, App):
            self.runners = [InlineRunner(app, self.clock.now) for _ in range(workers)]
            return app.manifest()
        opened.enter_context(no_aws_for_subprocesses())
        runners = [SubprocessRunner(app, output, debuggable=True) for _ in range(workers)]
        opened.callback(close_all, runners)
        self.runners = [*runners]
        return Manifest.model_validate(runners[0].describe())

    def _keep_events(self, _: str, operation: str, request: Any, answer: Any) -> None:
        """A copy of each that the bus accepts."""
        if operation == "PutEvents":
            for entry, result in zip(request["Entries"], answer.get("Entries", ()), strict=False):
                if "EventId" in result:
                    self.bus.publish(entry["DetailType"], entry["Detail"])

    def __exit__(self, *_: object) -> None:
        self.close()

    def request(self, event: Event) -> Any:
        """What the API's Lambda answers to an event of API Gateway."""
        with self._requesting:
            answer = self.lambdas.invoke("api", event)
        self.raise_faults()
        return answer

    def start(self) -> None:
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def drain(self) -> None:
        """Returns when no message is ready or being handled."""
        while self.lambdas.step():
            self.raise_faults()
            self.lambdas.pause(_POLL)
        self.raise_faults()

    def advance(self, seconds: float) -> None:
        """Moves the clock forward, doing on the way what falls due."""
        self.drain()
        target = self.clock.shift + seconds
        while (left := target - self.clock.shift) > 0:
            now = self.clock.now()
            releases = [due for queue in self.lambdas.queues if (due := queue.next_due())]
            due = self._scheduler.next_due(before=min([now + left, now + MAX_DELAY, *releases]))
            self.clock.shift += max(due - now, 1e-3)
            self.drain()
            self.tend()
            self.drain()

    def tend(self) -> None:
        """Does what AWS does on a timer."""
        now = self.clock.now()
        self._scheduler.fire(now)
        report_backlogs(self.clients, self.lambdas.queues, now)
        self.lambdas.invoke("sweeper", {"detail-type": "Scheduled Event", "detail": {}})

    def raise_faults(self) -> None:
        """Raises what no retry would heal, such as a call that a Lambda's role does not allow."""
        if self.lambdas.faults:
            raise self.lambdas.faults.pop(0)

    def close(self) -> None:
        """Stops at once. Nothing outlives it."""
        self._closed.set()
        if self._thread:
            self._thread.join()
        for runner in self.runners:
            runner.interrupt()
        self.lambdas.join(1)
        self._opened.close()

    def _serve(self) -> None:
        tended = 0.0
        while not self._closed.is_set():
            try:
                if self.clock.now() - tended >= self.engine.settings.sweep_interval:
                    tended = self.clock.now()
                    self.tend()
                self.lambdas.step()
                self.raise_faults()
            except Exception:
                _log.exception("The emulation failed, and will go on.")
            self.lambdas.pause(_POLL)

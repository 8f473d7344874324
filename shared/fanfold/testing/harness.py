"""Drives an app as its callers and operators would, with a clock that the test moves."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from fanfold.adapters.clock import SkippingClock
from fanfold.adapters.local.home import LocalHome
from fanfold.core.definitions import Definition
from fanfold.core.ids import DEFAULT_TENANT
from fanfold.core.process.machine import Event, State
from fanfold.core.refusals import Invalid
from fanfold.core.spelling import by_json_name
from fanfold.core.trigger import Status
from fanfold.engine.crontabs import declarations
from fanfold.engine.engine import Engine
from fanfold.engine.inputs.submissions import check_payload
from fanfold.engine.managers import requests
from fanfold.engine.outbox import poison_messages
from fanfold.engine.queries import dead_letter_views, manager_views, tree, trigger_views
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.runs import commands, reports
from fanfold.engine.settings import Settings
from fanfold.engine.store.ports import MAX_DELAY
from fanfold.engine.triggers import inbox
from fanfold.models.managers import HandleRequest, InstanceSummary, InstanceView, StoredEvent
from fanfold.models.requests import TriggerRequest, WorkerReport
from fanfold.models.views import DeadLetterView, ErrorView, Listing, ProcessView, TriggerView
from fanfold.sdk.app import App
from fanfold.sdk.errors import seconds_of
from fanfold.sdk.inline import InlineRunner
from fanfold.sdk.managers.stored_types import identity_of
from fanfold.sdk.process_type import ProcessType, name_of
from fanfold.sdk.values.encoder import Unconvertible, encode
from fanfold.sdk.writer import Inputs

if TYPE_CHECKING:
    from fanfold.sdk.managers.manager import Manager

R = TypeVar("R")
T = TypeVar("T")
Subject = ProcessView | str  # a process, or its id


class Home(Protocol):
    @property
    def engine(self) -> Engine: ...

    def drain(self) -> None: ...

    def advance(self, seconds: float) -> None: ...

    def close(self) -> None: ...


class Harness:
    """Runs an app in a test. Each call does all the work that is ready before it returns."""

    def __init__(self, home: Home, tenant: str = DEFAULT_TENANT, app: App | None = None) -> None:
        """With the `app`, an input is checked as a splitter's would be."""
        self.home = home
        self.tenant = tenant
        self._app = app

    @classmethod
    def of(cls, app: App, **settings: Any) -> Self:
        """A harness for `app`, in memory. `settings` change the limits, such as `run_deadline`."""
        clock = SkippingClock()
        runners = [InlineRunner(app, clock.now)]
        home = LocalHome(app.manifest(), runners, settings=Settings(**settings), clock=clock)
        return cls(home, app=app)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.home.close()

    @property
    def engine(self) -> Engine:
        return self.home.engine

    def as_tenant(self, tenant: str) -> "Harness":
        """The same harness, acting for another tenant."""
        return Harness(self.home, tenant, self._app)

    def configure(self, process: ProcessType | str, **fields: Any) -> None:
        """Overrides fields of a definition, such as `config`, for later runs. Others are kept."""
        catalog, name = self.engine.catalog, name_of(process)
        overrides = catalog.view(name).overrides_with(by_json_name(Definition, fields))
        catalog.override(name, Definition.model_validate(overrides))

    def start(
        self,
        process: ProcessType | str,
        args: Any = None,
        *,
        headers: Mapping[str, str] | None = None,
        description: str | None = None,
    ) -> ProcessView:
        if self._app:
            with _as_refusal():
                Inputs(self._app).write(name_of(process), args, "The input")
        started = commands.start(
            self.engine,
            self.tenant,
            name_of(process),
            _plain(args),
            headers=headers,
            description=description,
        )
        return self.process(started.id)

    def run(self, process: ProcessType | str, args: Any = None, **options: Any) -> ProcessView:
        """Starts a run, and skips time until it has ended."""
        return self.wait(self.start(process, args, **options))

    def wait(self, process: Subject) -> ProcessView:
        """Skips time until the process has ended."""
        return self._until(lambda: self.process(process), lambda seen: seen.state.ended)

    def advance(self, duration: float | timedelta) -> None:
        """Moves the clock, doing on the way what falls due."""
        self.home.advance(seconds_of(duration))

    def process(self, process: Subject) -> ProcessView:
        """The process as it is now, with its input and output in full however large."""
        self.home.drain()
        return tree.whole_process(self.engine, self.tenant, _id(process))

    def children(
        self, process: Subject, *, state: State | None = None, key: str | None = None
    ) -> list[ProcessView]:
        return self._all(tree.children, _id(process), state=state, key=key)

    def errors(self, process: Subject) -> list[ErrorView]:
        return self._all(tree.errors, _id(process))

    def runs(self, **filters: Any) -> list[ProcessView]:
        """Runs, newest first, by `process_type`, `state`, `trigger_id` or `predecessor_id`."""
        return self._all(tree.runs, **filters)

    def successors(self, process: Subject) -> list[ProcessView]:
        """Waits for the runs that the process's completions started, and returns them."""
        return [self.wait(run) for run in reversed(self.runs(predecessor_id=_id(process)))]

    def trigger(self, event: str, payload: Any = None, **fields: Any) -> TriggerView:
        """Submits a trigger, and skips time until it is `DONE` or `DEAD`."""
        request = TriggerRequest(event_id=event, payload=_plain(payload), **fields)
        check_payload(self.engine.manifest, event, request.payload)
        return self._delivered(inbox.submit(self.engine, self.tenant, request))

    def start_crontabs(self) -> None:
        """Has the app's declared crontabs fire as the clock advances. Until then, none does."""
        declarations.declare(self.engine)
        self.home.drain()

    def report(
        self, process: Subject, event: str, *, idempotency_key: str | None = None, **body: Any
    ) -> ProcessView:
        """Reports as an external worker: `report(p, "doneSuccessfully", output=1)`."""
        told = WorkerReport.model_validate(_plain(body))
        reports.report(
            self.engine,
            self.tenant,
            _id(process),
            Event(event),
            told,
            idempotency_key=idempotency_key,
        )
        return self.process(process)

    def cancel(self, process: Subject) -> ProcessView:
        return self.process(commands.cancel(self.engine, self.tenant, _id(process)).id)

    def redrive(self, process: Subject) -> ProcessView:
        return self.process(commands.redrive(self.engine, self.tenant, _id(process)).id)

    def dead_letters(self) -> list[DeadLetterView]:
        return self._all(dead_letter_views.listing)

    def replay(self, letter: DeadLetterView) -> None:
        poison_messages.replay(self.engine, self.tenant, letter.id)
        self.home.drain()

    def handle(
        self, manager: "Manager[R, Any]", result: R, *, idempotency_key: str | None = None
    ) -> TriggerView:
        """Sends a manager a result, and skips time until its trigger is `DONE` or `DEAD`."""
        name = identity_of(type(result)).name
        request = HandleRequest(type=name, data=_plain(result), idempotency_key=idempotency_key)
        return self._delivered(requests.handle(self.engine, self.tenant, manager.name, request))

    def instance(self, manager: "Manager[Any, Any]", instance_id: str | int) -> InstanceView:
        self.home.drain()
        return manager_views.instance(self.engine, self.tenant, manager.name, str(instance_id))

    def instances(self, manager: "Manager[Any, Any]") -> list[InstanceSummary]:
        return self._all(manager_views.instances, manager.name)

    def state(self, manager: "Manager[Any, T]", instance_id: str | int) -> T:
        """An instance's state, in the manager's own types."""
        return manager.state_of(self.instance(manager, instance_id))

    def history(self, manager: "Manager[Any, Any]", instance_id: str | int) -> list[StoredEvent]:
        return self._all(manager_views.events, manager.name, str(instance_id))

    def poll(self, manager: "Manager[Any, Any]", instance_id: str | int) -> TriggerView:
        address = manager.name, str(instance_id)
        return self._delivered(requests.poll(self.engine, self.tenant, *address))

    def delete_snapshot(self, manager: "Manager[Any, Any]", instance_id: str | int) -> TriggerView:
        address = manager.name, str(instance_id)
        return self._delivered(requests.delete_snapshot(self.engine, self.tenant, *address))

    def _delivered(self, trigger_id: str) -> TriggerView:
        self.home.drain()
        return self._until(
            lambda: trigger_views.get(self.engine, self.tenant, trigger_id),
            lambda seen: seen.status in (Status.DONE, Status.DEAD),
        )

    def _until(self, look: Callable[[], T], reached: Callable[[T], bool]) -> T:
        step = 2.0
        while not reached(seen := look()):
            self.home.advance(step)
            step = min(step * 1.5, MAX_DELAY)
        return seen

    def _all(self, query: Callable[..., Listing[T]], *arguments: Any, **filters: Any) -> list[T]:
        self.home.drain()
        page_from = partial(query, self.engine, self.tenant, *arguments, **filters)
        items = (page := page_from(Paging(500))).items
        while page.next:
            items += (page := page_from(Paging(500, page.next))).items
        return items


def _id(process: Subject) -> str:
    return process if isinstance(process, str) else process.id


def _plain(value: Any) -> Any:
    with _as_refusal():
        return json.loads(encode(value, "The value"))


@contextmanager
def _as_refusal() -> Iterator[None]:
    try:
        yield
    except Unconvertible as error:
        raise Invalid(str(error)) from None

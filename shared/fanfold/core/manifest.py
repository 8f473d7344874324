"""An app as data. The engine works from this, and never imports the user's code."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, JsonValue
from pydantic.alias_generators import to_camel

from fanfold.core.attempts import Policy
from fanfold.core.definitions import Definition, Model, Name, PoolName, Role
from fanfold.core.options import OptionCheck
from fanfold.core.queues import DEFAULT_POOL
from fanfold.core.refusals import Invalid
from fanfold.core.shapes import ANY, Outline

CREATE = "ProcessCreate"
# The events that are about a process.
COMPLETED = "ProcessCompleted"
WORK_REQUESTED = "WorkRequested"

Storage = Literal["state", "events"]
# The user's own exceptions are not retried in a decision, so these attempts are for a store's.
_DECIDING = Policy(attempts=10)


class Subscription(Model):
    """The Python subscribers of one event."""

    pool: PoolName = DEFAULT_POOL
    # For events about a process: the types that someone listens to, or `None` for all.
    process_types: tuple[str, ...] | None = None
    payload_schema: dict[str, JsonValue] | None = None
    payload_outlines: tuple[Outline, ...] = ()

    def covers(self, process_type: str) -> bool:
        return self.process_types is None or process_type in self.process_types


class Limit(Model):
    """A named cap on attempts, across all types, runs and tenants."""

    concurrency: Annotated[int, Field(ge=1, le=2_000)] | None = None
    per_second: Annotated[float, Field(gt=0)] | None = None


class DeclaredCrontab(Model):
    """A crontab from `app.crontab(...)`, which starts `process_type` with `args`."""

    name: Name
    expression: str
    process_type: Name
    args: JsonValue = None
    tenant: str = "default"
    timezone: str = "UTC"
    overlap: Literal["ALLOW", "SKIP"] = "ALLOW"


class Handling(Model):
    """Where and how patiently one of a manager's deliveries is made."""

    pool: PoolName = DEFAULT_POOL
    policy: Policy = _DECIDING


class ResultType(Model):
    version: int
    json_schema: dict[str, JsonValue] | None = None
    outline: Outline = Outline(ANY)


class DeclaredManager(Model):
    """A process manager from `app.manager(...)`."""

    storage: Storage
    pool: PoolName = DEFAULT_POOL
    results: dict[str, ResultType] = {}
    handlers: dict[str, Handling] = {}  # by the type of action
    views: tuple[str, ...] = ()


class ManagerTask(NamedTuple):
    """What a trigger is to do for a manager. Its event id spells this out.

    No caller can submit such an event, because their names hold no slash.
    """

    manager: str
    verb: str  # "handle", "poll", "rebuild", or "do" with the type of an `action`
    action: str = ""

    @property
    def event_id(self) -> str:
        return "/".join(filter(None, self))

    @staticmethod
    def of(event_id: str) -> "ManagerTask | None":
        return ManagerTask(*event_id.split("/", 2)) if "/" in event_id else None


class Manifest(Model):
    name: str
    definitions: dict[str, Definition] = {}
    workers: dict[str, tuple[Role, ...]] = {}
    input_schemas: dict[str, dict[str, JsonValue]] = {}
    input_outlines: dict[str, tuple[Outline, ...]] = {}  # one for each worker that annotates it
    subscriptions: dict[str, Subscription] = {}
    limits: dict[str, Limit] = {}
    crontabs: tuple[DeclaredCrontab, ...] = ()
    managers: dict[str, DeclaredManager] = {}
    # A deployment's pools, each with its longest time-out in seconds. `None` at home on one
    # machine, where every pool is served and none has a ceiling.
    pools: dict[str, float | None] | None = None

    def handling_of(self, event_id: str) -> Handling | None:
        """`None` unless the event is a task for a manager and handler that are deployed."""
        task = ManagerTask.of(event_id)
        if task is None or (manager := self.managers.get(task.manager)) is None:
            return None
        return manager.handlers.get(task.action) if task.action else Handling(pool=manager.pool)

    def manager_needs(self) -> Iterator[tuple[str, str, float]]:
        """Each part of a manager that runs in a pool, with that pool and the part's time-out."""
        for name, manager in self.managers.items():
            yield f"The manager {name!r}", manager.pool, _DECIDING.timeout
            for action, each in manager.handlers.items():
                yield f"The handler of {action} in {name!r}", each.pool, each.policy.timeout

    def refuse_unservable(self, name: str, definitions: Mapping[str, Definition]) -> None:
        """Raises `Invalid` if a type's definition, as edited, cannot do what it says."""
        declared = self.definitions.get(name, Definition())
        OptionCheck(name, definitions, self.workers, to_camel, declared).refuse_mistakes()
        self.refuse_missing_resources(name, definitions[name])

    def refuse_missing_resources(self, name: str, definition: Definition) -> None:
        """Raises `Invalid` if the definition needs a limit, pool or time-out that is not here."""
        if definition.limit is not None and definition.limit not in self.limits:
            raise Invalid(
                f"The process type {name!r} names the limit {definition.limit!r}, "
                "which is not declared: add it with app.limit(...)."
            )
        if self.pools is None or definition.external:
            return
        if definition.pool not in self.pools:
            raise Invalid(
                f"The process type {name!r} names the pool {definition.pool!r}, "
                "which is not defined: add it to the construct's pools."
            )
        ceiling = self.pools[definition.pool]
        if ceiling is not None and (definition.timeout or 0) > ceiling:
            raise Invalid(
                f"The time-out of {name!r} is past the {ceiling:g} s that the pool "
                f"{definition.pool!r} allows: shorten it, or use a long-running pool or external."
            )

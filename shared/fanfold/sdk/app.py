"""Declares a job: its process types, their workers, and what starts them."""

import json
import sys
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pydantic.alias_generators import to_camel

from fanfold.core.definitions import Definition, checked, refuse_broken_links
from fanfold.core.ids import DEFAULT_TENANT, check_tenant
from fanfold.core.manifest import DeclaredCrontab, Limit, Manifest, Storage
from fanfold.core.options import OptionCheck, asks_for_a_wait
from fanfold.core.queues import DEFAULT_POOL
from fanfold.core.refusals import Invalid
from fanfold.core.shapes import Shape
from fanfold.sdk.binding import Binding
from fanfold.sdk.definition_file import check_name, checked_definition, read_definitions
from fanfold.sdk.errors import Duration
from fanfold.sdk.process_type import ProcessType, name_of
from fanfold.sdk.subscriptions import Subscriber, refuse_unheard, subscription_of
from fanfold.sdk.values.encoder import Unconvertible, encode
from fanfold.sdk.writer import Inputs, input_receivers

if TYPE_CHECKING:
    from fanfold.core.deciders import Decider, View
    from fanfold.core.manager import ProcessManager
    from fanfold.sdk.managers.manager import Manager

R = TypeVar("R")
S = TypeVar("S")
E = TypeVar("E")
F = TypeVar("F", bound=Callable[..., Any])


class App:
    """A set of process types, with the subscribers, managers, crontabs and limits around them.

    A relative `definitions` path is looked for beside the calling file, then in the working folder.
    """

    def __init__(self, name: str, *, definitions: str | PathLike[str] | None = None) -> None:
        self.name = name
        self.types: dict[str, ProcessType] = {}
        self.subscribers: dict[str, list[Subscriber]] = {}
        self.managers: dict[str, Manager[Any, Any]] = {}
        self._limits: dict[str, Limit] = {}
        self._crontabs: dict[tuple[str, str], tuple[DeclaredCrontab, object]] = {}  # with its args
        if definitions is not None:
            beside = Path(sys._getframe(1).f_globals.get("__file__", "")).parent / definitions
            found = read_definitions(beside if beside.exists() else Path(definitions))
            self.types = {name: ProcessType(name, each, to_camel) for name, each in found.items()}

    def __getitem__(self, name: str) -> ProcessType:
        if name not in self.types:
            raise KeyError(f"There is no process type {name!r} among: {', '.join(self.types)}.")
        return self.types[name]

    def process(
        self,
        name: str,
        *,
        parent: ProcessType | str | None = None,
        config: dict[str, Any] | None = None,
        attempts: int | None = None,
        backoff: Duration | None = None,
        timeout: Duration | None = None,
        max_concurrency: int | None = None,
        max_failures: int | None = None,
        limit: str | None = None,
        pool: str | None = None,
        external: bool = False,
        leaf: bool | None = None,
        after: ProcessType | str | None = None,
        receives: Literal["input", "output", "both"] | None = None,
        when: Literal["success", "failure", "always"] | None = None,
    ) -> ProcessType:
        """Declares a process type. Times are seconds or a `timedelta`."""
        where = f"The process type {name!r}"
        if name in self.types:
            raise Invalid(f"{where} is declared twice.")
        if after is not None and when is None:
            raise Invalid(f'{where} has after=, so it needs when="success", "failure" or "always".')
        if after is None and (when or receives):
            raise Invalid(f"{where} has when= or receives=, which need after=.")
        fields = {
            "parent_process_type": name_of(parent),
            "config": config and json.loads(encode(config, f"The config of {name!r}")),
            "attempts": attempts,
            "backoff": backoff,
            "timeout": timeout,
            "max_concurrency": max_concurrency,
            "max_failures": max_failures,
            "limit": limit,
            "pool": pool,
            "external": external,
            "leaf": leaf,
            "predecessor_process_type": name_of(after),
            "predecessor_args": receives and receives.upper(),
            "predecessor_when": when and when.upper(),
        }
        self.types[name] = ProcessType(name, checked_definition(name, fields, where))
        return self.types[name]

    def subscriber(
        self, event: str, *, pool: str = DEFAULT_POOL, process: ProcessType | str | None = None
    ) -> Callable[[F], F]:
        """Registers a function that gets each trigger for `event`, at least once.

        `ProcessCompleted` and `WorkRequested` come for every process, or only for the type
        `process`. Each completion that is listened to costs a few writes, so name the type.
        """
        if callable(event):
            raise Invalid('A subscriber needs its event: write @app.subscriber("EventName").')
        check_name(event, f"The event {event!r}")

        def register(function: F) -> F:
            binding = Binding(function, "subscriber")
            self.subscribe(event, Subscriber(binding, pool, name_of(process)))
            return function

        return register

    def subscribe(self, event: str, subscriber: Subscriber) -> None:
        if subscriber.process_type is not None:
            check_name(subscriber.process_type, f"The process of the {subscriber.binding.name}")
        others = self.subscribers.setdefault(event, [])
        if others and others[0].pool != subscriber.pool:
            raise Invalid(f"The subscribers of {event!r} must all be in one pool.")
        others.append(subscriber)

    def manager(
        self,
        name: str,
        rules: "ProcessManager[R, S, E, Any] | Decider[R, S, E]",
        *,
        instance: Callable[[R], str | int],
        storage: Storage = "state",
        views: "Mapping[str, View[Any, E]] | None" = None,
        pool: str = DEFAULT_POOL,
    ) -> "Manager[R, S]":
        """Runs a process manager of your own. `instance` gives the id that a result is for.

        `storage` keeps each instance's latest `"state"`, or all its `"events"` as well.
        """
        from fanfold.sdk.managers.manager import Manager

        if name in self.managers:
            raise Invalid(f"The manager {name!r} is declared twice.")
        self.managers[name] = Manager(self, name, rules, instance, storage, views or {}, pool)
        return self.managers[name]

    def limit(
        self, name: str, *, concurrency: int | None = None, per_second: float | None = None
    ) -> str:
        """Caps the attempts of every type with `limit=name`, across runs and tenants."""
        check_name(name, f"The limit {name!r}")
        if name in self._limits or (concurrency is None and per_second is None):
            raise Invalid(f"Declare the limit {name!r} once, with concurrency= or per_second=.")
        fields = {"concurrency": concurrency, "per_second": per_second}
        self._limits[name] = checked(Limit, fields, f"The limit {name!r}")
        return name

    def crontab(
        self,
        name: str,
        expression: str,
        process: ProcessType | str,
        args: Any = None,
        *,
        tenant: str = DEFAULT_TENANT,
        timezone: str = "UTC",
        overlap: Literal["allow", "skip", "ALLOW", "SKIP"] = "allow",
    ) -> None:
        """Starts `process` with `args` on a Unix, Quartz or AWS schedule."""
        from fanfold.core.cron import parse

        parse(expression, timezone)
        if (check_tenant(tenant), name) in self._crontabs:
            raise Invalid(f"The crontab {name!r} is declared twice.")
        fields = {
            "name": name,
            "expression": expression,
            "process_type": name_of(process),
            "args": json.loads(encode(args, f"The args of the crontab {name!r}")),
            "tenant": tenant,
            "timezone": timezone,
            "overlap": overlap.upper(),
        }
        declared = checked(DeclaredCrontab, fields, f"The crontab {name!r}")
        self._crontabs[tenant, name] = declared, args

    def manifest(self) -> Manifest:
        """The app as data. Raises `Invalid` if its parts do not fit together."""
        definitions = {name: self._resolved(each) for name, each in self.types.items()}
        refuse_broken_links(definitions)
        for crontab, _ in self._crontabs.values():
            if crontab.process_type not in definitions:
                raise Invalid(
                    f"The crontab {crontab.name!r} starts {crontab.process_type!r}, "
                    "which is not defined."
                )
        manifest = Manifest(
            name=self.name,
            definitions=definitions,
            workers={name: tuple(each.workers) for name, each in self.types.items()},
            input_schemas={
                name: schema
                for name, each in self.types.items()
                if (first := each.workers.get("executor") or each.workers.get("splitter"))
                and (schema := first.input_schema())
            },
            input_outlines={
                name: tuple(each.outline for each in input_receivers(self, name))
                for name in self.types
            },
            subscriptions={
                event: subscription_of(all_) for event, all_ in self.subscribers.items()
            },
            limits=self._limits,
            managers={name: each.declared() for name, each in self.managers.items()},
            crontabs=tuple(crontab for crontab, _ in self._crontabs.values()),
        )
        self._refuse_mistakes(manifest)
        return manifest

    def _refuse_mistakes(self, manifest: Manifest) -> None:
        definitions, defaults = manifest.definitions, Definition()
        for name, each in self.types.items():
            check = OptionCheck(name, definitions, manifest.workers, each.spelling, defaults)
            check.refuse_mistakes()
            manifest.refuse_missing_resources(name, definitions[name])
            _refuse_unread_pair(each, manifest)
        for event, subscribers in self.subscribers.items():
            for subscriber in subscribers:
                refuse_unheard(subscriber.binding.name, event, subscriber.process_type, definitions)
        for crontab, args in self._crontabs.values():
            from fanfold.engine.inputs.submissions import check_args  # few workers need it

            try:
                Inputs(self).write(crontab.process_type, args, "Its input")
                check_args(manifest, crontab.process_type, crontab.args)
            except (Invalid, Unconvertible) as error:
                raise Invalid(f"The crontab {crontab.name!r} is wrong. {error}") from None
        for name, manager in manifest.managers.items():
            for action, handling in manager.handlers.items():
                if handling.policy.attempts == 1 and asks_for_a_wait(handling.policy.backoff):
                    raise Invalid(
                        f"The handler of {action} in {name!r} has one attempt, so backoff= never "
                        "applies: remove it, or raise attempts=, which counts the first too."
                    )

    def _resolved(self, process_type: ProcessType) -> Definition:
        """The definition, with `leaf` worked out if it was not given."""
        definition, roles = process_type.definition, set(process_type.workers)
        if "leaf" in definition.model_fields_set:
            return definition
        if "executor" in roles and len(roles) > 1:
            raise Invalid(
                f"The process type {process_type.name!r} has an executor, so it is a leaf "
                "and can have no splitter or aggregator."
            )
        parents = {each.definition.parent_process_type for each in self.types.values()}
        leaf = "executor" in roles if roles else process_type.name not in parents
        return definition.model_copy(update={"leaf": leaf})


def _refuse_unread_pair(successor: ProcessType, manifest: Manifest) -> None:
    """A model that has neither field would be left with its defaults."""
    definition, outlines = successor.definition, manifest.input_outlines[successor.name]
    if not definition.predecessor_process_type or definition.predecessor_args != "BOTH":
        return
    shapes = [shape for each in outlines for shape in each.members(each.root)]
    records = [shape for shape in shapes if shape.rules.get("type") != "none"]
    if records and all(_ignores_pair(shape) for shape in records):
        raise Invalid(
            f'The successor {successor.name!r} gets {{"input": …, "output": …}}, but its '
            f"annotation has neither field: set {successor.spelling('predecessor_args')} to the "
            "one that it takes."
        )


def _ignores_pair(shape: Shape) -> bool:
    reads_only_fields = shape.kind == "record" and not shape.preprocessed and shape.extra != "allow"
    return reads_only_fields and bool(shape.fields) and shape.keys.isdisjoint(("input", "output"))

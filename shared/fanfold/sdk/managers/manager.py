"""Joins a manager's pure rules to the world: its actions' handlers, and its sources of results."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, TypeVar, get_args, overload

from pydantic import ValidationError

from fanfold.core.attempts import Policy
from fanfold.core.deciders import Decider, View, as_manager
from fanfold.core.definitions import explain
from fanfold.core.instance import Datum
from fanfold.core.manager import ProcessManager
from fanfold.core.manifest import COMPLETED, DeclaredManager, Handling, ResultType, Storage
from fanfold.core.refusals import Conflict, Invalid
from fanfold.engine.store.values import to_text
from fanfold.engine.supervisor.protocol import Channel, Produced
from fanfold.models.managers import InstanceSummary
from fanfold.sdk.binding import Binding, schema_of
from fanfold.sdk.context import Context
from fanfold.sdk.definition_file import checked_definition
from fanfold.sdk.errors import Duration
from fanfold.sdk.managers.rulebook import Rulebook
from fanfold.sdk.managers.stored_types import Family, checked_name, datum_of
from fanfold.sdk.process_type import ProcessType, name_of
from fanfold.sdk.subscriptions import Subscriber
from fanfold.sdk.values.encoder import MissingWorker, Unconvertible
from fanfold.sdk.writer import Inputs

if TYPE_CHECKING:
    from fanfold.sdk.app import App

R = TypeVar("R")
S = TypeVar("S")
F = TypeVar("F", bound=Callable[..., Any])


class Manager(Generic[R, S]):
    """What `App.manager` returns. Its decorators return the function unchanged.

    Each decorated function returns one result for the manager, or `None`.
    """

    def __init__(
        self,
        app: "App",
        name: str,
        rules: ProcessManager[R, S, Any, Any] | Decider[R, S, Any],
        instance: Callable[[R], str | int],
        storage: Storage,
        views: Mapping[str, View[Any, Any]],
        pool: str,
    ) -> None:
        self.name = checked_name(name, "A manager's name")
        if storage not in get_args(Storage):
            raise Invalid(f'The storage of {name!r} must be "state" or "events", not {storage!r}.')
        self._app = app
        self._rules: ProcessManager[R, S, Any, Any] = as_manager(rules)
        self._instance = instance
        self._storage = storage
        self._views = dict(views)
        self._pool = pool
        self._handlers: list[tuple[Binding, Handling]] = []
        self._sources: set[tuple[str, str | None]] = set()

    @overload
    def action(self, function: F, /) -> F: ...
    @overload
    def action(
        self,
        /,
        *,
        attempts: int | None = None,
        backoff: Duration | None = None,
        timeout: Duration | None = None,
        pool: str | None = None,
    ) -> Callable[[F], F]: ...
    def action(
        self,
        function: F | None = None,
        /,
        *,
        attempts: int | None = None,
        backoff: Duration | None = None,
        timeout: Duration | None = None,
        pool: str | None = None,
    ) -> F | Callable[[F], F]:
        """Registers a function that does the actions which its parameter's annotation names."""
        pool = pool or self._pool
        fields = {"attempts": attempts, "backoff": backoff, "timeout": timeout, "pool": pool}
        terms = checked_definition(self.name, fields, f"A handler of {self.name!r}")
        policy = Policy(terms.allowed_attempts, terms.backoff, terms.allowed_seconds)

        def register(function: F) -> F:
            binding = Binding(
                function, "handler", lambda text: self._book.actions.read(datum_of(text))
            )
            self._handlers.append((binding, Handling(pool=terms.pool, policy=policy)))
            return function

        return register if function is None else register(function)

    def trigger(self, event: str, *, pool: str | None = None) -> Callable[[F], F]:
        """Registers a function that turns the payload of each trigger for `event` into a result."""
        return self._source(checked_name(event, "An event's name"), None, pool)

    def completion(
        self, process: ProcessType | str, *, pool: str | None = None
    ) -> Callable[[F], F]:
        """Registers a function that turns each `Completion` of a process type into a result."""
        return self._source(COMPLETED, name_of(process), pool)

    def state_of(self, instance: InstanceSummary) -> S:
        """An instance's state, which the API gives as plain JSON, in the manager's own types."""
        if instance.state_type is None or instance.state_version is None:
            raise Conflict(f"The state of {instance.id!r} is being rebuilt: read it again soon.")
        datum = Datum(instance.state_type, instance.state_version, to_text(instance.state))
        state: S = self._book.state.family.read(datum)
        return state

    def declared(self) -> DeclaredManager:
        """The manager as data. Raises `Invalid` if its parts do not fit together."""
        for cached in ("_book", "_handler_of"):
            vars(self).pop(cached, None)  # more may have been registered since
        try:
            return DeclaredManager(
                storage=self._storage,
                pool=self._pool,
                results={
                    name: ResultType(
                        version=form.version,
                        json_schema=schema_of(form.annotation),
                        outline=form.receiver.outline,
                    )
                    for name, form in self._book.results.forms.items()
                },
                handlers={name: each for name, (_, each) in self._handler_of.items()},
                views=tuple(self._views),
            )
        except (Unconvertible, ValidationError) as error:
            why = explain(error) + "." if isinstance(error, ValidationError) else error
            raise Invalid(f"The manager {self.name!r} is wrong: {why}") from None

    def decide(self, verb: str, payload: str, channel: Channel) -> None:
        self._book.decide(verb, payload, channel)

    def act(self, action_type: str, context: Context, value: str, channel: Channel) -> Any:
        if action_type not in self._handler_of:
            raise MissingWorker(f"The manager {self.name!r} has no handler for {action_type}.")
        return self._handler_of[action_type][0](context, value, channel)

    def produce(self, result: object, channel: Channel) -> None:
        if result is not None:
            channel.tell(Produced(self.name, self._book.results.write(result)))

    def _source(self, event: str, process: str | None, pool: str | None) -> Callable[[F], F]:
        def register(function: F) -> F:
            # One trigger gives a manager one result, whose id is derived from the trigger's.
            if any(event == e and (process == p or None in (process, p)) for e, p in self._sources):
                raise Invalid(f"The manager {self.name!r} already listens to {process or event!r}.")
            self._sources.add((event, process))
            binding = Binding(function, "subscriber")
            self._app.subscribe(event, Subscriber(binding, pool or self._pool, process, self))
            return function

        return register

    @cached_property
    def _handler_of(self) -> dict[str, tuple[Binding, Handling]]:
        found: dict[str, tuple[Binding, Handling]] = {}
        for handler in self._handlers:
            for name in Family("action", "", handler[0].annotation()).forms:
                if found.setdefault(name, handler) is not handler:
                    raise Invalid(f"The manager {self.name!r} has two handlers for {name}.")
        return found

    @cached_property
    def _book(self) -> Rulebook:
        # Only now, since an annotation may name a class that is defined further down.
        annotations = (binding.annotation() for binding, _ in self._handlers)
        actions = Family("action", "its handlers' annotations", *annotations)
        awaited = frozenset(process for _, process in self._sources if process)
        inputs = Inputs(self._app)
        return Rulebook(self._rules, self._instance, self._views, actions, awaited, inputs)

    def __repr__(self) -> str:
        return f"<Manager {self.name}>"

"""Load, decide, save: the one way in which a stored thing changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Never

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypeVar

from fanfold.core.definitions import explain
from fanfold.core.manager import Action, ProcessManager
from fanfold.engine.store.errors import Contended, Unreadable
from fanfold.engine.store.indexes import Due, sharded
from fanfold.engine.store.messages import outbox_of
from fanfold.engine.store.migrations import current_body
from fanfold.engine.store.ports import Clock, Index, Key, Row, Rows, Stale

S = TypeVar("S")
R = TypeVar("R", contravariant=True, default=Never)

_TRIES = 50


@dataclass(frozen=True, slots=True)
class Labels:
    """What the shell must know of a state to store it."""

    tenant: str = ""
    flow: str = ""
    expires: int | None = None
    indexes: Mapping[Index, Key] = field(default_factory=dict)  # before sharding
    swept: bool = True  # false if the sweeper reaches it through another row


@dataclass(frozen=True, eq=False)
class Kind(Generic[S, R]):
    """A kind of row, with a state `S` that results `R` change. Its name is stored."""

    name: str
    model: type[S]
    labels: Callable[[S], Labels]
    manager: ProcessManager[R, S | None, Any, Action] | None = None

    def pending(self, state: S | None) -> Iterator[Action]:
        return iter(self.manager.pending(state) if self.manager else ())

    def fold(self, state: S | None, *results: R) -> S | None:
        assert self.manager is not None
        for result in results:
            state, _ = self.manager.step(state, result)
        return state

    @cached_property
    def codec(self) -> TypeAdapter[tuple[int, S]]:
        return TypeAdapter(tuple[int, self.model])  # type: ignore[name-defined]

    def decode(self, row: Row) -> "Stored[S]":
        if row.kind != self.name:
            raise Unreadable(f"The row {row.key} is a {row.kind}, and not a {self.name}.")
        try:
            sent, state = self.codec.validate_json(current_body(row))
        except ValidationError as error:
            raise Unreadable(f"The row {row.key} cannot be read: {explain(error)}.") from None
        return Stored(row, state, sent)


@dataclass(frozen=True, slots=True)
class Stored(Generic[S]):
    row: Row
    state: S
    sent: int  # when it last gained an action

    @property
    def key(self) -> Key:
        return self.row.key


# Hears of each saved change, as the states before and after. Logs and metrics come from this.
Observer = Callable[[object, object], None]


class Shell:
    def __init__(self, rows: Rows, clock: Clock, sweep_interval: float) -> None:
        self.observers: list[Observer] = []
        self._rows = rows
        self._clock = clock
        self._sweep_interval = max(1, round(sweep_interval))

    def open(self, kind: Kind[S], row: Row | None) -> Stored[S] | None:
        # The store deletes expired rows days late, and one by one.
        if row is None or (row.expires is not None and row.expires <= self._clock.now()):
            return None
        return kind.decode(row)

    def load(self, kind: Kind[S], key: Key) -> Stored[S] | None:
        return self.open(kind, self._rows.get(key))

    def load_many(self, kind: Kind[S], keys: Sequence[Key]) -> dict[Key, Stored[S]]:
        """Those that exist, in the order of `keys`."""
        rows = self._rows.get_many(keys) if keys else {}
        return {key: stored for key in keys if (stored := self.open(kind, rows.get(key)))}

    def apply(
        self, kind: Kind[S, R], at: Key | Stored[S], *results: R, absent: bool = False
    ) -> Stored[S] | None:
        """Has the row's manager ingest `results`, and saves what comes of them in one write.

        A write that lands but seems to fail is decided again, so each result must be harmless
        the second time. Callers learn what happened from the state that comes back.
        """
        return self.update(kind, at, lambda state: kind.fold(state, *results), absent=absent)

    def create(self, kind: Kind[S], key: Key, state: S) -> Stored[S]:
        """Saves `state` unless the row exists, and returns whichever is there."""
        stored = self.update(kind, key, lambda old: state if old is None else old, absent=True)
        assert stored is not None
        return stored

    def update(
        self,
        kind: Kind[S],
        at: Key | Stored[S],
        decide: Callable[[S | None], S | None],
        *,
        absent: bool = False,
    ) -> Stored[S] | None:
        """Saves `decide(state)`, deciding again whenever another write comes first.

        Passing the row as last seen, or `absent` if it probably does not exist, saves a read.
        """
        row: Row | None
        old: Stored[S] | None
        if isinstance(at, Stored):
            key, row, old = at.key, at.row, at
        else:
            key, row = at, None if absent else self._rows.get(at)
            old = self.open(kind, row)
        for tries in range(_TRIES):
            state = decide(old.state if old else None)
            if state is None or (old and state == old.state):
                return old
            new = self._next(kind, key, row, old, state)
            try:
                self._rows.put(new.row)
                row = new.row
            except Stale as stale:
                row = stale.current
            if row and row.writer == new.row.writer:
                for observer in self.observers:
                    observer(old and old.state, state)
                return new
            if tries:
                # A failed write is billed in full, and a read at a fifth or less.
                self._clock.sleep(self._clock.random() * min(0.01 * 2**tries, 1.0))
                row = self._rows.get(key)
            old = self.open(kind, row)
        raise Contended(f"The row {key} changed under each of {_TRIES} writes.")

    def _next(
        self, kind: Kind[S], key: Key, row: Row | None, old: Stored[S] | None, state: S
    ) -> Stored[S]:
        now = int(self._clock.now())
        labels = kind.labels(state)
        actions = list(kind.pending(state))
        known = {action.id for action in kind.pending(old.state)} if old and actions else set()
        added = [action for action in actions if action.id not in known and not action.quiet]
        indexes = {index: sharded(entry, key) for index, entry in labels.indexes.items()}
        if actions and labels.swept:
            due = old.row.indexes.get(Index.DUE) if old else None
            indexes[Index.DUE] = due or Due(now + self._sweep_interval, self._sweep_interval).key(
                key
            )
        sent = now if added else old.sent if old else 0
        saved = Row(
            key=key,
            kind=kind.name,
            body=kind.codec.dump_json((sent, state), exclude_defaults=True).decode(),
            version=row.version + 1 if row else 1,
            writer=self._clock.token()[:10],
            outbox=outbox_of(labels.tenant, labels.flow, added),
            indexes=indexes,
            expires=labels.expires,
        )
        return Stored(saved, state, sent)

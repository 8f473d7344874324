"""What is stored about a process."""

from dataclasses import dataclass, field
from typing import NamedTuple

from fanfold.core.attempts import Policy, Work
from fanfold.core.definitions import Role
from fanfold.core.failures import Failure
from fanfold.core.pages import Scope
from fanfold.core.process.family import ERRORS_KEPT, Family
from fanfold.core.process.machine import Facts, State
from fanfold.core.queues import DEFAULT_POOL, Transition, pool_queue


@dataclass(frozen=True, slots=True, kw_only=True)
class Terms:
    """What the rules need of a definition, copied so that they can stay pure."""

    snapshot: str
    pool: str = DEFAULT_POOL
    external: bool = False
    policy: Policy = field(default_factory=Policy)
    max_concurrency: int | None = None
    max_failures: int | None = None
    limit: str | None = None
    aggregates: bool = False
    heard: bool = False  # a successor or a subscriber waits for its completion

    @property
    def queue(self) -> str:
        return Transition.EXTERNAL if self.external else pool_queue(self.pool)


@dataclass(frozen=True, slots=True, kw_only=True)
class Ending:
    """One completion of a process. A redrive leads to another."""

    epoch: int
    snapshot: str
    state: State
    output: str
    errors: tuple[Failure, ...]
    cancelled: bool
    at: float


class AuditEntry(NamedTuple):
    """Who cancelled, redrove or reported."""

    what: str
    actor: str
    at: float


@dataclass(frozen=True, slots=True, kw_only=True)
class Process:
    id: str
    type: str
    leaf: bool
    scope: Scope
    terms: Terms
    input: str
    created_at: float
    state: State = State.EXECUTING
    epoch: int = 0  # rises with each redrive
    depth: int = 1
    parent_id: str | None = None
    parent_alias: str = ""
    key: str = ""
    alias: str = ""
    description: str | None = None
    predecessor_id: str | None = None
    predecessor: str = "null"  # its completion, as a value
    work: Work = field(default_factory=Work)
    requested: int = 0  # the last turn for which `WorkRequested` went out
    receipt: str = ""  # of the last external report that had an idempotency key
    percent: float = 0
    family: Family = field(default_factory=Family)
    error: Failure | None = None  # its own
    stopped: bool = False
    cancelled: bool = False
    output: str = "null"
    started_at: float | None = None
    ended_at: float | None = None
    unannounced: bool = False
    earlier: tuple[Ending, ...] = ()  # endings that a redrive overtook before they were announced
    deeds: tuple[AuditEntry, ...] = ()

    @property
    def public_id(self) -> str:
        return self.alias or self.id

    @property
    def halted(self) -> bool:
        return self.stopped or self.error is not None

    @property
    def role(self) -> Role | None:
        """The worker that it has or waits for."""
        if self.state.ended or self.halted:
            return None
        if self.leaf:
            return "executor"
        if self.state is State.AGGREGATION_PENDING:
            return "aggregator"
        return None if self.family.split_completed else "splitter"

    @property
    def num_errors(self) -> int:
        return self.family.num_errors + (self.error is not None)

    @property
    def errors(self) -> tuple[Failure, ...]:
        own = (self.error,) if self.error else ()
        return (*own, *self.family.errors)[:ERRORS_KEPT]

    @property
    def facts(self) -> Facts:
        family = self.family
        return Facts(
            leaf=self.leaf,
            has_children=family.size > 0,
            split_completed=family.split_completed,
            # Once stopped, the pages that never opened never will.
            children_ended=not family.open if self.stopped else family.ended == family.size,
            halted=self.halted,
            has_errors=self.num_errors > 0 or family.failed > 0,
        )

    @property
    def endings(self) -> tuple[Ending, ...]:
        """The completions that are still to be announced."""
        if not self.unannounced or self.ended_at is None:
            return self.earlier
        latest = Ending(
            epoch=self.epoch,
            snapshot=self.terms.snapshot,
            state=self.state,
            output=self.output,
            errors=self.errors,
            cancelled=self.cancelled,
            at=self.ended_at,
        )
        return (*self.earlier, latest)

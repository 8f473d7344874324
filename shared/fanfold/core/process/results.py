"""What a process can hear, and the actions that it can ask for."""

from dataclasses import dataclass

from fanfold.core.attempts import WorkResult
from fanfold.core.failures import Failure
from fanfold.core.manager import Action
from fanfold.core.process.family import Checkpoint, Count
from fanfold.core.process.machine import Event
from fanfold.core.process.state import Process


@dataclass(frozen=True, slots=True)
class Begin:
    """Creates the process, or redrives it if it failed in an earlier epoch than the seed's."""

    seed: Process
    now: float
    actor: str | None = None


@dataclass(frozen=True, slots=True)
class TakeSplit:
    """Makes `writer` the only one who may add pages."""

    token: str
    writer: str


@dataclass(frozen=True, slots=True)
class NewPages:
    writer: str
    first: int
    sizes: tuple[int, ...]
    share: int
    checkpoint: Checkpoint | None = None


@dataclass(frozen=True, slots=True)
class Report:
    """An event that a worker raises."""

    token: str
    event: Event
    now: float
    output: str = "null"
    failure: Failure | None = None
    percent: float | None = None
    pages: NewPages | None = None
    receipt: str = ""
    actor: str | None = None


@dataclass(frozen=True, slots=True)
class PageCounted:
    epoch: int
    count: Count
    now: float


@dataclass(frozen=True, slots=True)
class Reshare:
    share: int


@dataclass(frozen=True, slots=True)
class Stop:
    """With no failure, the process is only caught up in an ancestor's stop."""

    epoch: int
    now: float
    failure: Failure | None = None
    actor: str | None = None


@dataclass(frozen=True, slots=True)
class Requested:
    turn: int


@dataclass(frozen=True, slots=True)
class Announced:
    epoch: int


@dataclass(frozen=True, slots=True)
class Declined:
    """The named limit knows that the process will not come for its permit."""


# These are heard as they are. A `WorkResult` is first decided, into the `Work` that follows it.
Change = (
    Begin | TakeSplit | Report | PageCounted | Reshare | Stop | Requested | Announced | Declined
)
ProcessResult = Change | WorkResult


@dataclass(slots=True, kw_only=True)
class LendPage(Action):
    """Tells a page its slots or, once the parent is stopped, closes it."""

    page: int


class RequestWork(Action):
    pass


class DeclinePermit(Action):
    pass


class Expire(Action):
    pass


@dataclass(slots=True, kw_only=True)
class Announce(Action):
    epoch: int

"""What a tally can hear, and the actions that it can ask for."""

from dataclasses import dataclass

from fanfold.core.manager import Action
from fanfold.core.places import NOWHERE, Places
from fanfold.core.tally.state import Tally


@dataclass(frozen=True, slots=True)
class Lend:
    """The parent's terms, as the tally that they would create."""

    terms: Tally


@dataclass(frozen=True, slots=True)
class ClaimRange:
    """Claims a range. If an earlier claim has run out, its leaves go solo instead."""

    number: int
    token: str
    now: float
    until: float


@dataclass(frozen=True, slots=True)
class RangeEnded:
    """Places of the range that are not named here wait again."""

    number: int
    token: str
    succeeded: Places = NOWHERE
    failed: Places = NOWHERE
    promoted: Places = NOWHERE  # the leaf that got a row, and inherits the range's slot
    pace: int = 0


@dataclass(frozen=True, slots=True)
class BreakRange:
    """Sends every leaf of a range solo, so that only one that kills its host loses attempts."""

    number: int


@dataclass(frozen=True, slots=True)
class ChildEnded:
    place: int
    epoch: int
    errors: int | None  # `None` for success


@dataclass(frozen=True, slots=True)
class Withdraw:
    """Makes a child solo, so that it can be cancelled by itself."""

    place: int


@dataclass(frozen=True, slots=True)
class Acknowledged:
    report: int


TallyResult = Lend | ClaimRange | RangeEnded | BreakRange | ChildEnded | Withdraw | Acknowledged


@dataclass(slots=True, kw_only=True)
class RunRange(Action):
    number: int


@dataclass(slots=True, kw_only=True)
class StartChild(Action):
    place: int


class StopChildren(Action):
    pass


class ReportPage(Action):
    pass

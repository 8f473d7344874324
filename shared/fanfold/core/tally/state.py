"""What is stored about a page's children.

Quick leaves run in ranges and never get a row. Any other child is "solo": it has a row of its own,
which alone says how it ended.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from fanfold.core.pages import PAGE_SIZE
from fanfold.core.places import NOWHERE, Places


class Lane(NamedTuple):
    """The places of one process type, and the queue on which they start."""

    queue: str
    places: Places


class Range(NamedTuple):
    """Leaves that run one after another, in one slot. It is claimed at most once."""

    places: Places
    token: str = ""
    until: float = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Tally:
    tenant: str
    run_id: str
    parent_id: str
    page: int
    size: int
    expires: int
    snapshot: str
    lanes: tuple[Lane, ...]
    epoch: int = 0
    solo: Places = NOWHERE
    promoted: Places = NOWHERE  # the solo children that began in a range
    splits: bool = False  # some of its children do
    # From the parent.
    lent: int = 0  # slots; only ever rises within an epoch
    step: int = 1  # spare slots are given back in at least this number
    reports_failures: bool = False
    closed: bool = False
    # A place is waiting, in one of the ranges, started (solo), or ended.
    waiting: Places = NOWHERE
    ranges: dict[int, Range] = field(default_factory=dict)
    started: Places = NOWHERE
    ended: Places = NOWHERE
    failed: dict[int, int] = field(default_factory=dict)  # place: errors at or below it
    dropped: Places = NOWHERE  # ended by the closing of the page, without having run
    next_range: int = 0
    pace: int = 0  # leaves to a range; 0 until one has shown it
    doubtful: bool = False  # the last range to end promoted a leaf
    # What the latest report told the parent, its number, and the last that the parent took.
    told_need: int = 0
    told_failed: int = 0
    report: int = 0
    acknowledged: int = 0

    @property
    def need(self) -> int:
        """The children that have not ended. It only ever falls within an epoch."""
        return self.size - len(self.ended)

    @property
    def held(self) -> int:
        """The slots that it has a use for."""
        return min(self.lent, self.need)

    @property
    def succeeded(self) -> Places:
        return self.ended - self.dropped - Places.of(self.failed)

    @property
    def capped(self) -> bool:
        """Whether its slots come from a `max_concurrency` that wants them back before its end."""
        return self.step < PAGE_SIZE

    @property
    def batches_endings(self) -> bool:
        """Not on the first page, so that a small run's count is always exact. Nor where a child
        waits for each free slot, or the parent wants to hear of each, or of each failure.
        """
        urgent = self.lent < self.size or self.capped or self.reports_failures
        return self.page > 0 and not urgent

    def lane_of(self, place: int) -> Lane:
        return next(lane for lane in self.lanes if place in lane.places)

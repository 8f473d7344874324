"""What goes in a range, and what gets a row.

A range is siblings that run one after another, from one message, and share one row of results.
Rows are what a run costs, so a page of leaves starts as one range, which measures their pace: how
many fit in a second. What it has no time for is handed back, and goes out in ranges of that size.
A leaf that outlasts its range, crashes or needs a retry is promoted: it gets a row of its own.
"""

from collections.abc import Sequence
from math import ceil
from typing import NamedTuple

from fanfold.core.pages import PAGE_SIZE

MIN_RANGE = 3  # a smaller one costs more than its leaves would with rows
RANGE_SECONDS = 1.0  # of work in a range, once the pace is known
PROBE_SECONDS = 0.3  # how long a range of unknown pace may start leaves
OVERRUN_SECONDS = 0.3  # how long its last leaf may then take before it is promoted
# Its first leaf may be loading a model. The more rows are at stake, the longer that is waited for:
# 1.5 s on a page of a few dozen, and 4 s on a full one.
_MIN_WARM_UP_SECONDS = 1.5
_WARM_UP_SECONDS_A_LEAF = 0.04
_FEW = 8  # rows for fewer leaves cost too little to be worth waiting for a second opinion
_GROWTH = 8  # how many times longer than its run of good leaves a doubtful page's ranges may be


class Window(NamedTuple):
    """Seconds from the start of a range."""

    start_by: float  # no leaf but the first starts later
    promote_at: float  # the leaf that is still running then is promoted
    promote_first_at: float  # unless it is the first


def needs_row(*, leaf: bool, external: bool, limited: bool, heard: bool) -> bool:
    """A range keeps no row from which to split, wait for a report or a permit, or announce."""
    return not leaf or external or limited or heard


def range_size(pace: int, page_size: int, waiting: int, slots: int) -> int:
    """How many leaves the next range may take. With 1, the next leaf gets a row instead."""
    size = pace or page_size
    if pace and slots < page_size:
        # Scarce slots get shrinking ranges, so that they all finish at about the same time. Below
        # half a second, that would gain less than a message takes.
        size = min(pace, max(ceil(waiting / slots), ceil(pace / 2)))
    return size if size >= MIN_RANGE else 1


def is_slow(seconds: float) -> bool:
    """Whether leaves of this duration are too slow to share a range."""
    return seconds * MIN_RANGE > RANGE_SECONDS


def expects_quick(unended: int, seen_slow: bool) -> bool:
    """Whether to take one slow leaf for an exception, which costs time if the others are slow."""
    return unended >= _FEW and not seen_slow


def window(pace: int, timeout: float, page_size: int, patient: bool) -> Window:
    """No leaf passes its `timeout` in a range, because only a row can time one out."""
    start_by = min(1.5 * RANGE_SECONDS if pace else PROBE_SECONDS, timeout / 2)
    promote_at = start_by + min(OVERRUN_SECONDS, timeout / 2)
    warm_up = max(_MIN_WARM_UP_SECONDS, _WARM_UP_SECONDS_A_LEAF * page_size) if patient else 0
    return Window(start_by, promote_at, max(promote_at, min(warm_up, timeout)))


def tries_again(durations: Sequence[float], window: Window) -> bool:
    """Whether a range starts afresh, because what may be a warm-up took all its time."""
    allowed_for = window.promote_first_at > window.promote_at
    return allowed_for and len(durations) == 1 and durations[0] >= window.start_by


def measured_pace(durations: Sequence[float], but_slowest: bool) -> int:
    """Leaves to a range, or 0 if these do not show it."""
    typical = sorted(durations)[:-1] if but_slowest else durations
    if not typical:
        return 0
    each = max(sum(typical) / len(typical), RANGE_SECONDS / PAGE_SIZE)
    return max(1, int(RANGE_SECONDS / each))


def doubtful_pace(pace: int, ended: int) -> int:
    """For a page whose last two ranges each promoted a leaf, the second after it `ended` so many.

    One promotion may be chance. After two, the rest probably need rows too, and a long range would
    find them one at a time. A page that has shown itself quick gets short ranges before rows.
    """
    shortest = _GROWTH if pace > _GROWTH else 1
    return max(shortest, min(pace or PAGE_SIZE, _GROWTH * ended))

"""Who gets slots. A slot lets a page have one range, or one child with a row, under way.

A run has `run_slots`. Each parent has a share of them, which it lends to its pages, and which its
children that split divide among them. So a run queues about that many messages at any depth.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from fanfold.core.pages import PAGE_SIZE

MAX_OPEN_PAGES = 1_000
_MIN_NEWS = 10  # ended siblings that are worth a write to the parent


class Loan(NamedTuple):
    """An open page. `lent` only rises and `need` only falls, so their order does not matter."""

    lent: int
    need: int
    failed: int = 0

    @property
    def held(self) -> int:
        return min(self.lent, self.need)


class Ancestor(NamedTuple):
    share: int  # as it was last told
    under_way: int  # its children that hold a slot


def share(ancestors: Iterable[Ancestor], wanted: int, run_slots: int) -> int:
    """A process's share: an ancestor's, divided at each level among the children under way.

    `ancestors` begin with the parent, and each costs a read. A stored share dates from when more
    uncles may have been running, so one that gives less than `wanted` is checked further up.
    """
    found, ways = run_slots, 1
    for ancestor in ancestors:
        ways *= max(1, ancestor.under_way)
        found = ancestor.share // ways
        none_to_gain = run_slots // ways <= max(1, found)
        if found >= wanted or none_to_gain:
            break
    return max(1, found)


def lend(
    loans: Mapping[int, Loan], unopened: Iterable[tuple[int, int]], slots: int, exactly: bool
) -> dict[int, Loan]:
    """Lends the free `slots`, to the earliest pages first. `unopened` are numbers and sizes."""
    loans = dict(loans)
    free = slots - sum(loan.held for loan in loans.values())
    for page, loan in loans.items():
        if (more := min(free, loan.need - loan.lent)) > 0:
            loans[page] = loan._replace(lent=loan.lent + more)
            free -= more
    for page, size in unopened:
        # Topping a page up costs a message, so only the user's own limit is filled `exactly`.
        worth_opening = 1 if exactly else min(size, max(1, slots // 2))
        if free < worth_opening or len(loans) >= MAX_OPEN_PAGES:
            break
        loans[page] = Loan(min(free, size), size)
        free -= loans[page].lent
    return loans


def return_step(max_concurrency: int | None) -> int:
    """How many spare slots make it worth a page's while to write to its parent."""
    return max(1, max_concurrency // 20) if max_concurrency else PAGE_SIZE


def asks_for_more(lent: int, ended: int, ended_when_told: int) -> bool:
    """Whether a page that is short of slots has its parent's share worked out again.

    It asks once each slot has been used, and whenever its ended children have doubled since: a
    page with 10 slots asks at 10, 20, 40 and 80.
    """
    return ended >= max(1, lent, 2 * ended_when_told)


def is_overcounted(held: int, held_when_told: int) -> bool:
    """Whether so many of a page's children have ended that its cousins' shares are too small."""
    return held_when_told >= max(2 * held, held + _MIN_NEWS)

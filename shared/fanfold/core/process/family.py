"""A parent's account of its children. It is kept by page, so it does not grow with their number."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fanfold.core.failures import Failure
from fanfold.core.pages import PAGE_SIZE
from fanfold.core.scheduling.slots import Loan, lend

ERRORS_KEPT = 5
_TROUBLE_BITS = 1_024


class Checkpoint(NamedTuple):
    """A splitter's cursor, and where its next child belongs."""

    cursor: str
    page: int
    place: int


class Count(NamedTuple):
    """What a page's tally says. The page has ended when `need` is 0."""

    page: int
    size: int
    need: int
    failed: int = 0
    num_errors: int = 0
    errors: tuple[Failure, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Family:
    # The split.
    size: int = 0
    pages: int = 0
    split_completed: bool = False
    checkpoint: Checkpoint | None = None
    writer: str = ""  # who may add pages now
    fence: int = 0  # rises with each new writer
    # The slots.
    share: int = 0  # of the run's slots
    next_page: int = 0
    open: dict[int, Loan] = field(default_factory=dict)
    # The pages that have ended.
    ended: int = 0
    failed: int = 0
    num_errors: int = 0
    errors: tuple[Failure, ...] = ()
    troubled: int = 0  # a one-hash Bloom filter of the pages with failed children

    @property
    def failed_so_far(self) -> int:
        return self.failed + sum(loan.failed for loan in self.open.values())

    @property
    def wants_slots(self) -> bool:
        return self.next_page < self.pages or any(n.lent < n.need for n in self.open.values())

    def may_have_failures(self, page: int) -> bool:
        return page in self.open or bool(self.troubled >> page % _TROUBLE_BITS & 1)

    def counted(self, count: Count) -> "Family":
        loans = dict(self.open)
        loan = loans[count.page]
        if count.need:
            need, failed = min(loan.need, count.need), max(loan.failed, count.failed)
            loans[count.page] = Loan(loan.lent, need, failed)
            return replace(self, open=loans)
        del loans[count.page]
        return replace(
            self,
            open=loans,
            ended=self.ended + count.size,
            failed=self.failed + count.failed,
            num_errors=self.num_errors + count.num_errors,
            errors=(*self.errors, *count.errors)[:ERRORS_KEPT],
            troubled=self.troubled | (count.failed > 0) << count.page % _TROUBLE_BITS,
        )

    def lending(self, max_concurrency: int | None, newest: Sequence[int] = ()) -> "Family":
        """Only the `newest` pages' sizes are known. Others are taken as full until they report."""
        sizes = dict(enumerate(newest, self.pages - len(newest)))
        unopened = ((n, sizes.get(n, PAGE_SIZE)) for n in range(self.next_page, self.pages))
        loans = lend(self.open, unopened, max_concurrency or self.share, bool(max_concurrency))
        return replace(self, open=loans, next_page=self.next_page + len(loans) - len(self.open))

    def reopened(self) -> "Family":
        """For a redrive: every page is counted afresh, unless every child succeeded."""
        if self.ended == self.size and not self.failed and not self.num_errors:
            return self
        return Family(
            size=self.size,
            pages=self.pages,
            split_completed=self.split_completed,
            checkpoint=self.checkpoint,
            fence=self.fence,
            share=self.share,
        )

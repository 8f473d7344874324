"""Sums up a parent's children and errors, in a bounded number of requests at any width."""

import re
from collections import Counter
from collections.abc import Sequence

from fanfold.core.places import Places
from fanfold.core.process.state import Process
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.queries import tree
from fanfold.engine.queries.pagination import Paging
from fanfold.engine.runs.lookup import find
from fanfold.engine.store import keys
from fanfold.engine.store.kinds import PAGE, TALLY
from fanfold.engine.store.ports import MAX_LIMIT
from fanfold.models.summaries import Bucket, Cause, Causes, ChildMap
from fanfold.models.views import ErrorView

DEFAULT_BUCKETS = 200
_TALLIES = 2_400  # that one map reads, a hundred to a request
_FEW_PAGES = 20  # up to here every page's own size is read
_LISTS = 3  # of errors, that one answer examines
_NAMED = 5
_PARTICULARS = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|\b[0-9a-f-]{8,}\b|\d+(?:\.\d+)?""")


def child_map(
    engine: Engine,
    tenant: str,
    process_id: str,
    buckets: int,
    first_page: int | None,
    last_page: int | None,
) -> ChildMap:
    """The children of the given pages by state, in at most `buckets` parts."""
    parent = find(engine, tenant, process_id).process
    family = parent.family
    pages = range(family.pages)[first_page : None if last_page is None else last_page + 1]
    width = max(1, -(-len(pages) // buckets))
    groups = [pages[start : start + width] for start in range(0, len(pages), width)]
    survey = _Survey(engine, parent, groups)
    if len(pages) <= _FEW_PAGES and sum(map(survey.size_of, pages)) <= buckets:
        parts = [bucket for page in pages for bucket in survey.singles(page)]
    else:
        parts = [survey.bucket(group) for group in groups]
    return ChildMap(num_sub_processes=family.size, pages=family.pages, buckets=parts)


class _Survey:
    """Reads the tallies of the pages that the parent's own row does not account for."""

    def __init__(self, engine: Engine, parent: Process, groups: list[range]) -> None:
        self._parent = parent
        few = sum(map(len, groups)) <= _FEW_PAGES
        self._doubtful = {
            group: [page for page in group if few or self._is_doubtful(page)] for group in groups
        }
        doubts = [pages for pages in self._doubtful.values() if pages]
        fits = sum(map(len, doubts)) <= _TALLIES
        self._read = {
            page
            for pages in doubts
            for page in (pages if fits else _spread(pages, _TALLIES // len(doubts)))
        }
        partitions = {n: keys.partition_of(parent.scope.tenant, parent.id, n) for n in self._read}
        tallies = engine.shell.load_many(TALLY, list(map(keys.tally, partitions.values())))
        self._tallies = {each.state.page: each.state for each in tallies.values()}
        self._sizes = {page: tally.size for page, tally in self._tallies.items()}
        if few:
            unopened = [keys.page(at) for n, at in partitions.items() if n not in self._tallies]
            for each in engine.shell.load_many(PAGE, unopened).values():
                self._sizes[each.state.number] = len(each.state.entries)
        # The other pages share the other children evenly: a page is short only if inputs are large.
        others = parent.family.pages - len(self._sizes)
        self._usual = (parent.family.size - sum(self._sizes.values())) / max(1, others)

    def _is_doubtful(self, page: int) -> bool:
        parent = self._parent
        if page >= parent.family.next_page:
            return parent.epoch > 0  # it may hold results from before the redrive
        return parent.stopped or parent.family.may_have_failures(page)

    def size_of(self, page: int) -> float:
        return self._sizes.get(page, self._usual)

    def _default(self, page: int) -> str:
        """The state of all the children of a page that has no tally, or whose tally is no news."""
        family = self._parent.family
        if page in family.open:
            return "running"
        if page < family.next_page:
            return "succeeded"
        return "cancelled" if self._parent.stopped else "waiting"

    def _places(self, tally: Tally) -> dict[str, Places]:
        everyone, succeeded = Places.span(tally.size), tally.succeeded
        if tally.epoch < self._parent.epoch:
            return {"succeeded": succeeded, self._default(tally.page): everyone - succeeded}
        return {
            "succeeded": succeeded,
            "failed": Places.of(tally.failed),
            "cancelled": tally.dropped,
            "waiting": tally.waiting,
            "running": everyone - tally.ended - tally.waiting,
        }

    def singles(self, page: int) -> list[Bucket]:
        states = dict.fromkeys(range(self._sizes[page]), self._default(page))
        if tally := self._tallies.get(page):
            for state, places in self._places(tally).items():
                states.update(dict.fromkeys(places, state))
        return [_bucket([page], place, {state: 1}, True) for place, state in states.items()]

    def bucket(self, group: range) -> Bucket:
        doubtful = set(self._doubtful[group])
        read = doubtful & self._read
        counts = dict.fromkeys(("succeeded", "failed", "cancelled", "running", "waiting"), 0.0)
        for page in group:
            if page in doubtful and page not in read:
                continue
            scale = len(doubtful) / len(read) if page in read else 1
            if tally := self._tallies.get(page):
                for state, places in self._places(tally).items():
                    counts[state] += scale * len(places)
            else:
                counts[self._default(page)] += scale * self.size_of(page)
        whole = {state: round(count) for state, count in counts.items()}
        return _bucket(group, 0, whole, read == doubtful)


def _spread(pages: list[int], most: int) -> list[int]:
    return pages[:: -(-len(pages) // most)]


def _bucket(pages: Sequence[int], place: int, counts: dict[str, int], exact: bool) -> Bucket:
    cursor = f"{pages[0]}.{place}"
    return Bucket(first_page=pages[0], last_page=pages[-1], cursor=cursor, exact=exact, **counts)


def causes(engine: Engine, tenant: str, process_id: str, cursor: str | None = None) -> Causes:
    """Groups the next stretch of the errors at or below a process."""
    errors: list[ErrorView] = []
    for _ in range(_LISTS):
        found = tree.errors(engine, tenant, process_id, Paging(MAX_LIMIT, cursor))
        errors += found.items
        if (cursor := found.next) is None or len(errors) >= MAX_LIMIT:
            break
    groups: dict[tuple[str, str, str], list[ErrorView]] = {}
    for error in errors:
        pattern = _PARTICULARS.sub("…", error.message.partition("\n")[0])
        groups.setdefault((error.process_type, error.code, pattern), []).append(error)
    # Each example holds a stack trace, so the rarest of very many causes are left out.
    commonest = Counter({cause: len(alike) for cause, alike in groups.items()}).most_common(100)
    return Causes(
        items=[_cause(cause[2], groups[cause]) for cause, _ in commonest],
        next=cursor,
        examined=len(errors),
        num_errors=tree.process(engine, tenant, process_id).num_errors,
    )


def _cause(pattern: str, alike: list[ErrorView]) -> Cause:
    return Cause(
        process_type=alike[0].process_type,
        code=alike[0].code,
        pattern=pattern,
        count=len(alike),
        example=alike[0],
        process_ids=[error.process_id for error in alike[:_NAMED]],
    )

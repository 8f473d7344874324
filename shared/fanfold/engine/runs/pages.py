"""The transitions between a parent and its pages: lend, count, and stop."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from fanfold.core.failures import Failure
from fanfold.core.pages import PAGE_SIZE
from fanfold.core.places import Places
from fanfold.core.process.family import ERRORS_KEPT, Count
from fanfold.core.process.results import Begin, PageCounted, ProcessResult, Reshare, Stop
from fanfold.core.process.state import Process
from fanfold.core.scheduling.ranges import needs_row
from fanfold.core.scheduling.slots import Loan, return_step
from fanfold.core.tally.results import Acknowledged, Lend, TallyResult
from fanfold.core.tally.state import Lane, Tally
from fanfold.engine.engine import Engine
from fanfold.engine.runs import lifecycle
from fanfold.engine.runs.ledger import Ledger, solos_of
from fanfold.engine.store import keys
from fanfold.engine.store.errors import Unreadable
from fanfold.engine.store.kinds import PROCESS, TALLY
from fanfold.engine.store.ports import Key
from fanfold.engine.store.shell import Stored

_CONTENDED = 2  # tries at a parent's row


def lend(engine: Engine, parent: Process, number: int, *results: TallyResult) -> Stored[Tally]:
    """Gives a page the parent's present terms. A page that is not open gets no slots."""
    scope, terms = parent.scope, parent.terms
    partition = keys.partition_of(scope.tenant, parent.id, number)
    entries = engine.page(partition).entries
    snapshot = engine.catalog.snapshot(terms.snapshot)
    by_type: defaultdict[tuple[str, bool | None], list[int]] = defaultdict(list)
    for place, entry in enumerate(entries):
        by_type[entry.type, entry.leaf].append(place)
    lanes, solo, splits = [], Places(), False
    for (process_type, override), places in by_type.items():
        child, leaf = snapshot.terms_of(process_type), snapshot.is_leaf(process_type, override)
        lanes.append(Lane(child.queue, Places.of(places)))
        splits = splits or not leaf
        if needs_row(
            leaf=leaf, external=child.external, limited=bool(child.limit), heard=child.heard
        ):
            solo |= lanes[-1].places
    loan = parent.family.open.get(number, Loan(0, PAGE_SIZE))
    offer = Tally(
        tenant=scope.tenant,
        run_id=scope.run_id,
        parent_id=parent.id,
        page=number,
        size=len(entries),
        expires=scope.expires,
        snapshot=terms.snapshot,
        lanes=tuple(lanes),
        epoch=parent.epoch,
        solo=solo,
        splits=splits,
        lent=loan.lent,
        step=return_step(terms.max_concurrency),
        reports_failures=terms.max_failures is not None,
        closed=parent.stopped,
        told_need=loan.need,
    )
    stored = engine.shell.apply(TALLY, keys.tally(partition), Lend(offer), *results)
    assert stored is not None
    return stored


def begin(engine: Engine, tally: Stored[Tally], place: int) -> tuple[Key, Begin]:
    """A solo child's key, and what creates it or redrives it in its page's epoch."""
    snapshot = engine.catalog.snapshot(tally.state.snapshot)
    seed = snapshot.child(engine.page(tally.key.partition), place, tally.state.epoch)
    return keys.process(seed.scope.tenant, seed.id), Begin(seed, engine.clock.now())


def report(engine: Engine, stored: Stored[Tally]) -> None:
    """Counts a page in its parent."""
    tally = stored.state
    parent = engine.shell.load(PROCESS, keys.process(tally.tenant, tally.parent_id))
    tries = 0

    def decide(state: Process | None) -> Process | None:
        nonlocal tries
        if state is None or tally.page not in state.family.open:
            return state
        # Where many pages end at once, whoever keeps losing the race counts them all in one write.
        tries += 1
        tallies = open_tallies(engine, state).values() if tries == _CONTENDED else [stored]
        return PROCESS.fold(state, *counts(engine, state, tallies))

    if parent and (parent := engine.shell.update(PROCESS, parent, decide)):
        lifecycle.settle(engine, parent)
    engine.shell.apply(TALLY, stored, Acknowledged(tally.report))


def open_tallies(engine: Engine, parent: Process) -> dict[int, Stored[Tally]]:
    """Of the pages that the parent holds open, by number, where they are in its epoch."""
    tenant = parent.scope.tenant
    wanted = [keys.tally(keys.partition_of(tenant, parent.id, n)) for n in parent.family.open]
    found = engine.shell.load_many(TALLY, wanted).values()
    return {each.state.page: each for each in found if each.state.epoch == parent.epoch}


def counts(
    engine: Engine, parent: Process, tallies: Iterable[Stored[Tally]]
) -> list[ProcessResult]:
    """What the parent learns from these tallies, and its present share of the run's slots."""
    results: list[ProcessResult] = []
    errors = len(parent.family.errors)
    for stored in tallies:
        count = _count(engine, stored, with_errors=errors < ERRORS_KEPT)
        errors += len(count.errors)
        results.append(PageCounted(stored.state.epoch, count, engine.clock.now()))
    if parent.family.wants_slots:
        results.append(Reshare(lifecycle.share_of(engine, parent)))
    return results


def stop_children(engine: Engine, stored: Stored[Tally]) -> None:
    """Cancels the solo children of a closed page.

    One with no row yet gets a cancelled one, so that a start already under way finds it taken.
    """
    tally = stored.state
    solos = solos_of(engine, stored.key.partition)
    endings = []
    for place in tally.started:
        key, born = begin(engine, stored, place)
        results: list[ProcessResult] = [born, Stop(tally.epoch, born.now)]
        child = engine.shell.apply(PROCESS, solos.get(place, key), *results, absent=True)
        if child and (ending := lifecycle.ending_of(child.state)):
            endings.append(ending)
    engine.shell.apply(TALLY, stored.key, *endings)


def abandon(engine: Engine, tenant: str, parent_id: str, number: int, failure: Failure) -> None:
    """Fails a parent whose page cannot be reached.

    The stop closes each page in the usual way, which keeps the counts exact. If the parent is
    stopped already, that way has failed too, and it counts the page as it stands.
    """
    now = engine.clock.now()
    stored = engine.shell.load(PROCESS, keys.process(tenant, parent_id))
    if stored is None or number not in stored.state.family.open:
        return
    parent = stored.state
    if not parent.stopped:
        lifecycle.apply(engine, stored, Stop(parent.epoch, now, failure))
        return
    count = Count(number, 0, 0)
    with suppress(Unreadable):
        count = _count(engine, lend(engine, parent, number), with_errors=True)
    count = count._replace(need=0, failed=max(1, count.failed))
    lifecycle.apply(engine, stored, PageCounted(parent.epoch, count, now))


def _count(engine: Engine, stored: Stored[Tally], with_errors: bool) -> Count:
    tally = stored.state
    num_errors = sum(tally.failed.values())
    errors: tuple[Failure, ...] = ()
    if with_errors and num_errors and tally.need == 0:
        errors = Ledger(engine, stored.key.partition).first_errors()
    failed = len(tally.failed) + len(tally.dropped)
    return Count(tally.page, tally.size, tally.need, failed, num_errors, errors)

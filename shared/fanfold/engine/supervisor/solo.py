"""Claims and runs the worker of a process that has, or is about to get, a row."""

from fanfold.core.process.results import Begin, TakeSplit
from fanfold.core.process.state import Process
from fanfold.core.scheduling.ranges import is_slow
from fanfold.core.tally.state import Tally
from fanfold.engine.engine import Engine
from fanfold.engine.runs import lifecycle, limits, pages
from fanfold.engine.store.ports import Key
from fanfold.engine.store.shell import Stored
from fanfold.engine.supervisor.attempt_watcher import AttemptWatcher
from fanfold.engine.supervisor.lease import new_claim
from fanfold.engine.supervisor.protocol import Runner
from fanfold.engine.supervisor.splitter import Splitter


def start(engine: Engine, tally: Stored[Tally], place: int, runner: Runner) -> None:
    """Creates a child and claims its first attempt, in one write."""
    key, begin = pages.begin(engine, tally, place)
    if begin.seed.terms.limit:
        lifecycle.apply(engine, key, begin, absent=True)  # it needs a row in which to wait
        return
    runner.prepare()
    if worker := _claim(engine, key, None, begin):
        worker.run(runner, worker.call())
        if begin.seed.leaf and is_slow(engine.clock.now() - worker.stored.state.work.since):
            engine.slow_types.add(begin.seed.type)


def attempt(engine: Engine, stored: Stored[Process], turn: int, runner: Runner) -> None:
    runner.prepare()
    limit = stored.state.terms.limit
    permit = limits.enter(engine, stored, limit) if limit else None
    if limit and permit is None:
        return
    try:
        if worker := _claim(engine, stored, turn):
            if permit:
                worker.on_renewal = permit.renew
            worker.run(runner, worker.call())
    finally:
        if permit:
            permit.release()


def _claim(
    engine: Engine, at: Key | Stored[Process], turn: int | None, *first: Begin
) -> AttemptWatcher | None:
    claim = new_claim(engine, turn)
    take = TakeSplit(claim.token, writer=claim.token)
    stored = lifecycle.apply(engine, at, *first, claim, take, absent=True)
    if stored is None or not stored.state.work.held_by(claim.token):
        return None
    return (Splitter if stored.state.role == "splitter" else AttemptWatcher)(engine, stored, claim)

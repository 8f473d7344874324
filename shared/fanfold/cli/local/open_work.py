"""Looks at what an engine on this machine has under way."""

from collections.abc import Iterator

from fanfold.core.process.state import Process
from fanfold.core.refusals import Invalid
from fanfold.engine.engine import Engine
from fanfold.engine.outbox import sweeper
from fanfold.engine.runs.ledger import solos_of
from fanfold.engine.store.kinds import PROCESS, TALLY
from fanfold.engine.store.ports import Key


def unfinished(engine: Engine, rows: list[Key]) -> Iterator[Process]:
    """The processes of some open rows. A quick leaf has no row, so it is never among them."""
    for key in rows:
        if key.sort == TALLY.name:
            found = list(solos_of(engine, key.partition).values())
        else:
            found = list(engine.shell.load_many(PROCESS, [key] * (key.sort == "run")).values())
        yield from (each.state for each in found if not each.state.state.ended)


def refuse_strangers(engine: Engine, runs: list[Process], kind: str) -> None:
    for run in runs:
        if run.type not in engine.catalog.current().definitions:
            raise Invalid(
                f"The database holds {kind} run of {run.type!r}, which the app "
                f"{engine.manifest.name!r} does not define: name the app that started it."
            )


def recover(engine: Engine) -> list[Process]:
    """Takes up what the database's last command left, and returns the open runs, oldest first."""
    keys = [key for key in sweeper.open_rows(engine) if key.sort == "run"]
    runs = [each.state for each in engine.shell.load_many(PROCESS, keys).values()]
    # Going on would fail every piece that is left, for want of a worker.
    refuse_strangers(engine, runs, "an unfinished")
    sweeper.recover(engine)
    return sorted(runs, key=lambda run: run.created_at)

"""`fanfold dev`."""

from contextlib import suppress
from pathlib import Path

import click

from fanfold.cli.common.group import Interrupted
from fanfold.cli.common.options import port
from fanfold.cli.common.text import say
from fanfold.cli.local import options as local
from fanfold.cli.local.workers import booted


@click.command()
@local.app
@port(8787)
@local.db
@local.workers
def dev(app: str, port: int, db: Path | None, workers: int) -> None:
    """Serve the API and dashboard here, with crontabs and workers.

    It listens on 127.0.0.1, and reloads APP when its code changes. Without --db, its state is in
    memory and ends with it.
    """
    # watchfiles raises `KeyboardInterrupt` for any signal that comes while it waits.
    with suppress(Interrupted, KeyboardInterrupt), booted(app, workers) as runners:
        from fanfold.cli.local.dev_server import serve_app

        serve_app(app, runners, port, db)
    say("Stopped.")

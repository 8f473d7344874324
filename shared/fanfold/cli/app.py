"""The commands that make an app, and run it on this machine."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from fanfold.cli.common import options
from fanfold.cli.common.group import Interrupted
from fanfold.cli.common.text import inert, say
from fanfold.cli.local.workers import booted, default_workers
from fanfold.core.refusals import Invalid

_FILE = click.Path(path_type=Path)
_app = click.argument("app", type=click.Path(readable=False))
_db = click.option(
    "--db", type=click.Path(dir_okay=False, path_type=Path), help="The file that holds the state."
)
_workers = click.option(
    "--workers",
    type=click.IntRange(1, 256),
    metavar="N",
    default=default_workers,
    help="How many worker processes. By default one for each usable core, and at least 2.",
)


@click.command()
@click.argument("name", type=_FILE)
@click.option("--definitions", type=_FILE, metavar="FILE", help="A defs.json with the job's types.")
@click.option("--crontabs", type=_FILE, metavar="FILE", help="A JSON array of crontabs.")
@click.option(
    "--install-from",
    metavar="SOURCE",
    help="The checkout, wheel or git URL that the project gets Fanfold from, if not this copy's.",
)
def new(
    name: Path, definitions: Path | None, crontabs: Path | None, install_from: str | None
) -> int:
    """Generate a typed project, with tests and a CDK app.

    NAME is its folder, which must be new or empty. Without --definitions, it is a small job that
    works.
    """
    from fanfold.scaffold import generate

    for note in generate(name, definitions, crontabs, install_from).notes():
        say(f"Note: {note}", "yellow")
    click.echo(inert(f"Created {name}. Start with {name / 'README.md'}."))
    return 0


@click.command()
@_app
@click.argument("process_type", metavar="TYPE")
@options.args
@_db
@_workers
@click.option(
    "--on",
    type=click.Choice(["local", "moto"]),
    default="local",
    help="With moto, run through the real Lambda handlers on emulated AWS.",
)
@click.option("--cost", is_flag=True, help="Also estimate what the run would cost on AWS.")
@options.tenant()
@options.as_json()
def run(app: str, db: Path | None, workers: int, on: str, as_json: bool, **job: Any) -> int:
    """Run one job here, with its successors.

    APP is path/to/file.py or module:attribute, and TYPE is one of its process types. The job's
    output goes to standard output. Progress, and what workers print, go to standard error.
    """
    if on == "moto" and db:
        raise click.UsageError("--on moto keeps its state in memory, so it takes no --db.")
    with booted(app, workers if on == "local" else 0) as runners:
        from fanfold.cli.local.session import Local, Order, run_on_moto

        order = Order(**job)
        if on == "moto":
            return run_on_moto(app, order, workers, as_json)
        return Local(app, runners, db, as_json).run(order)


@click.command()
@_app
@_db
@click.option("--redrive", is_flag=True, help="Run again what failed in the latest failed job.")
@click.option(
    "--job", "run_ids", metavar="ID", multiple=True, help="The job to redrive, if not the latest."
)
@_workers
@options.as_json()
def resume(
    app: str, db: Path | None, redrive: bool, run_ids: tuple[str, ...], workers: int, as_json: bool
) -> int:
    """Finish the runs that an interrupted `run` left, or redrive one that failed.

    Only the work that was in flight, or that failed, is done again. Use it in the folder of that
    `run`, or with the same --db.
    """
    if run_ids and not (redrive and db):
        raise click.UsageError("--job needs --redrive and --db.")
    if db:
        if not db.exists():
            raise Invalid(f"There is nothing to resume, since there is no file {db}.")
        from fanfold.cli.local.history import enter_folder_of_job

        app, db = enter_folder_of_job(app, db, run_ids[-1] if run_ids else None)
    with booted(app, workers) as runners:
        from fanfold.cli.local.session import Local

        here = Local(app, runners, db, as_json)
        return here.redrive(run_ids) if redrive else here.resume()


@click.command()
@_app
@options.port(8787)
@_db
@_workers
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

"""`fanfold resume`."""

from pathlib import Path

import click

from fanfold.cli.common import options
from fanfold.cli.local import options as local
from fanfold.cli.local.workers import booted
from fanfold.core.refusals import Invalid


@click.command()
@local.app
@local.db
@click.option("--redrive", is_flag=True, help="Run again what failed in the latest failed job.")
@click.option(
    "--job", "run_ids", metavar="ID", multiple=True, help="The job to redrive, if not the latest."
)
@local.workers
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
        from fanfold.cli.local.folders import enter_folder_of_job

        app, db = enter_folder_of_job(app, db, run_ids[-1] if run_ids else None)
    with booted(app, workers) as runners:
        from fanfold.cli.local.session import Local

        here = Local(app, runners, db, as_json)
        return here.redrive(run_ids) if redrive else here.resume()

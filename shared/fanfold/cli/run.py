"""`fanfold run`."""

from pathlib import Path
from typing import Any

import click

from fanfold.cli.common import options
from fanfold.cli.local import options as local
from fanfold.cli.local.workers import booted


@click.command()
@local.app
@click.argument("process_type", metavar="TYPE")
@options.args
@local.db
@local.workers
@click.option(
    "--on",
    type=click.Choice(["local", "moto"]),
    default="local",
    help="With moto, run through the real Lambda handlers on emulated AWS.",
)
@click.option("--cost", is_flag=True, help="Also estimate what the run would cost on AWS.")
@options.tenant()
@options.as_json()
def run(
    app: str,
    process_type: str,
    args: Any,
    db: Path | None,
    workers: int,
    on: str,
    cost: bool,
    tenant: str | None,
    as_json: bool,
) -> int:
    """Run one job here, with its successors.

    APP is path/to/file.py or module:attribute, and TYPE is one of its process types. The job's
    output goes to standard output. Progress, and what workers print, go to standard error.
    """
    if on == "moto" and db:
        raise click.UsageError("--on moto keeps its state in memory, so it takes no --db.")
    with booted(app, workers if on == "local" else 0) as runners:
        from fanfold.cli.local.session import Local, Order, run_on_moto

        order = Order(process_type, args, tenant, cost)
        if on == "moto":
            return run_on_moto(app, order, workers, as_json)
        return Local(app, runners, db, as_json).run(order)

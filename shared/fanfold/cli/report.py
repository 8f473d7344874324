"""`fanfold report`."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common.options import JSON
from fanfold.cli.common.text import print_json, say
from fanfold.cli.remote import options as operator
from fanfold.core.process.machine import ENGINE_EVENTS, Event

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote


_EVENTS = [each.value for each in Event if each not in ENGINE_EVENTS]


@click.command(epilog=f"EVENT is one of {', '.join(_EVENTS)}.")
@operator.process_id
@click.argument("event", type=click.Choice(_EVENTS), metavar="EVENT")
@click.option("--token", help="From WorkRequested. Without it only a first attempt counts.")
@click.option("--output", type=JSON, help="The result, as JSON or @FILE.")
@click.option("--error", "errors", multiple=True, help="Why it failed. May be repeated.")
@click.option("--stack-trace", help="Where it failed.")
@click.option("--percent", "percent_complete", type=click.FloatRange(0, 100), help="How far it is.")
@click.option("--children", type=JSON, help='For a split: [{"processType": …, "args": …}, …].')
@click.option("--idempotency-key", help="A repeat with the same key changes nothing.")
@operator.operates
def report(remote: "Remote", process_id: str, event: str, children: Any, **told: Any) -> None:
    """Report on a process, as its external worker."""
    from fanfold.cli.common.processes import name_of

    if not isinstance(children, list | None):
        raise click.UsageError("--children must be a JSON array.")
    process = remote.client.report(process_id, event, sub_processes=children or (), **told)
    say(f"{name_of(process)} is now {process.state}.")
    if remote.as_json:
        print_json(process)

"""`fanfold list`."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common.text import say, when
from fanfold.cli.remote import options as operator
from fanfold.cli.remote.tables import print_list
from fanfold.core.process.machine import State

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote
    from fanfold.models.views import ErrorView, ProcessView


@click.command("list")
@click.argument("parent_id", metavar="[ID]", required=False, shell_complete=operator.recent_runs)
@click.option("--failed", is_flag=True, help="Only those that ended with errors.")
@click.option(
    "--state",
    type=click.Choice(State, case_sensitive=False),
    metavar="STATE",
    help="Only those in this state.",
)
@click.option("--type", "process_type", metavar="TYPE", help="Only those of this type.")
@click.option("--key", help="Only the children with this key.")
@click.option("--errors", is_flag=True, help="List every error at or below ID instead.")
@click.option("--trigger-id", help="Only the runs that this trigger led to.")
@click.option("--predecessor-id", help="Only the successors of this process.")
@operator.paged
@operator.operates
def list_(
    remote: "Remote",
    parent_id: str | None,
    failed: bool,
    errors: bool,
    limit: int,
    cursor: str | None,
    **filters: Any,
) -> None:
    """List runs, newest first, or the children of ID."""
    if failed and filters["state"]:
        raise click.UsageError("Pass either --failed or --state, not both.")
    filters = {name: value for name, value in filters.items() if value is not None}
    filters |= {"state": State.PROCESSED_WITH_ERRORS} if failed else {}
    client = remote.client
    if parent_id is None:
        if errors or "key" in filters:
            raise click.UsageError("--errors and --key need the ID of a process to look below.")
        found = print_list(remote, client.processes(**filters), limit, cursor, _row, "such runs")
    elif errors:
        if filters:
            raise click.UsageError("--errors lists all of them, and takes no filter.")
        print_list(remote, client.errors(parent_id), limit, cursor, _error_row, "errors")
        return
    elif filters.keys() & {"trigger_id", "predecessor_id"}:
        raise click.UsageError("--trigger-id and --predecessor-id filter runs, so they take no ID.")
    else:
        children = client.children(parent_id, **filters)
        found = print_list(remote, children, limit, cursor, _row, "such children")
    if not remote.as_json and (first := next((each for each in found if each.num_errors), None)):
        say(f"To see what failed: {remote.command('show', first.id)}")


def _row(process: "ProcessView") -> dict[str, object]:
    from fanfold.cli.common.processes import elapsed, progress_of

    return {
        "id": process.id,
        "type": process.process_type,
        "key": process.key,
        "state": process.state,
        "progress": progress_of(process),
        "created": when(process.created_at),
        "took": elapsed(process),
        "description": process.description,
    }


def _error_row(error: "ErrorView") -> dict[str, object]:
    return {
        "id": error.process_id,
        "type": error.process_type,
        "code": error.code,
        "message": error.message,
    }

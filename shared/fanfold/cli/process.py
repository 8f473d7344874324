"""The commands that start, follow and steer processes through an API."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common import options
from fanfold.cli.common.options import JSON
from fanfold.cli.common.text import say, when
from fanfold.cli.remote import options as operator
from fanfold.cli.remote.options import Operation
from fanfold.core.process.machine import ENGINE_EVENTS, Event, State

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote
    from fanfold.models.views import ErrorView, ProcessView

_EVENTS = [each.value for each in Event if each not in ENGINE_EVENTS]


@click.command(cls=Operation)
@click.argument("process_type", metavar="TYPE")
@options.args
@click.option("--description", help="A note for whoever sees the run.")
@click.option("--trigger-id", help="A label of your own, which `list --trigger-id` finds.")
@operator.headers
@operator.watch
def start(remote: "Remote", process_type: str, args: Any, watch: bool, **more: Any) -> int:
    """Start a run, and print its id."""
    from fanfold.cli.remote.watcher import announce

    return announce(remote, "Started", remote.client.start(process_type, args, **more), watch)


@click.command(cls=Operation)
@operator.process_id
def watch(remote: "Remote", process_id: str) -> int:
    """Follow a process to its end, and print its output."""
    from fanfold.cli.remote import watcher

    return watcher.watch(remote, process_id)


@click.command(cls=Operation)
@operator.process_id
def show(remote: "Remote", process_id: str) -> int:
    """Show a process and, if it has errors, what failed and why.

    The exit status is 1 if it ended with errors.
    """
    from fanfold.cli.common import processes
    from fanfold.cli.remote.watcher import explain

    process = remote.client.process(process_id, whole=remote.as_json)
    is_run, has_output = process.parent_id is None, process.output is not None or process.output_url
    fields = {
        "id": process.id,
        "type": process.process_type,
        "key": process.key,
        "description": process.description,
        "state": process.state,
        "progress": processes.progress_of(process),
        "now": processes.waiting_of(process),
        "tenant": process.tenant,
        "run": None if is_run else process.run_id,
        "parent": None if process.parent_id == process.run_id else process.parent_id,
        "predecessor": process.predecessor_id,
        "trigger": process.trigger_id,
        "created": when(process.created_at),
        "took" if process.state.ended else "so far": processes.elapsed(process),
        "attempts": process.attempt if process.attempt > 1 else None,
        "redrives": process.redrives or None,
        "audit": "; ".join(
            f"{each.action} by {each.actor}, {when(each.at)}" for each in process.audit
        ),
        "input": processes.value_of(process.input, process.input_url),
        "output": processes.value_of(process.output, process.output_url) if has_output else None,
    }
    remote.print_record(process, fields)
    if not remote.as_json:
        explain(remote, process)
    return processes.status_of(process)


@click.command("list", cls=Operation)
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
def list_(
    remote: "Remote", parent_id: str | None, failed: bool, errors: bool, **filters: Any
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
        found = remote.print_list(client.processes(**filters), _row, "such runs")
    elif errors:
        if filters:
            raise click.UsageError("--errors lists all of them, and takes no filter.")
        remote.print_list(client.errors(parent_id), _error_row, "errors")
        return
    elif filters.keys() & {"trigger_id", "predecessor_id"}:
        raise click.UsageError("--trigger-id and --predecessor-id filter runs, so they take no ID.")
    else:
        children = client.children(parent_id, **filters)
        found = remote.print_list(children, _row, "such children")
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


@click.command(cls=Operation)
@operator.process_id
def cancel(remote: "Remote", process_id: str) -> None:
    """Stop a process and all below it."""
    from fanfold.cli.common.processes import name_of

    process = remote.client.cancel(process_id)
    say(f"{'Cancelled' if process.state.ended else 'Cancelling'} {name_of(process)}.")
    remote.answer(process)


@click.command(cls=Operation)
@operator.process_id
@operator.watch
def redrive(remote: "Remote", process_id: str, watch: bool) -> int:
    """Run the failed part of an ended run again.

    What succeeded is kept.
    """
    from fanfold.cli.remote.watcher import announce

    return announce(remote, "Redriving", remote.client.redrive(process_id), watch)


@click.command(epilog=f"EVENT is one of {', '.join(_EVENTS)}.", cls=Operation)
@operator.process_id
@click.argument("event", type=click.Choice(_EVENTS), metavar="EVENT")
@click.option("--token", help="From WorkRequested. Without it only a first attempt counts.")
@click.option("--output", type=JSON, help="The result, as JSON or @FILE.")
@click.option("--error", "errors", multiple=True, help="Why it failed. May be repeated.")
@click.option("--stack-trace", help="Where it failed.")
@click.option("--percent", "percent_complete", type=click.FloatRange(0, 100), help="How far it is.")
@click.option("--children", type=JSON, help='For a split: [{"processType": …, "args": …}, …].')
@click.option("--idempotency-key", help="A repeat with the same key changes nothing.")
def report(remote: "Remote", process_id: str, event: str, children: Any, **told: Any) -> None:
    """Report on a process, as its external worker."""
    from fanfold.cli.common.processes import name_of

    if not isinstance(children, list | None):
        raise click.UsageError("--children must be a JSON array.")
    process = remote.client.report(process_id, event, sub_processes=children or (), **told)
    say(f"{name_of(process)} is now {process.state}.")
    remote.answer(process)

"""`fanfold show`."""

from typing import TYPE_CHECKING

import click

from fanfold.cli.common.text import when
from fanfold.cli.remote import options as operator
from fanfold.cli.remote.tables import print_record

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote


@click.command()
@operator.process_id
@operator.operates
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
    print_record(remote, process, fields)
    if not remote.as_json:
        explain(remote, process)
    return processes.status_of(process)

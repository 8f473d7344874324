"""`fanfold trigger`."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common.text import say, when
from fanfold.cli.remote import options as operator

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote
    from fanfold.models.views import TriggerView


trigger = operator.Listed("trigger", "Submit triggers, and see what became of them.")


@trigger.command()
@click.argument("event_id", metavar="EVENT")
@operator.payload
@click.option("--idempotency-key", help="The same event and key give the first trigger again.")
@operator.headers
def submit(remote: "Remote", event_id: str, payload: Any, **more: Any) -> None:
    """Submit an event, and print the trigger's id."""
    print_submitted(remote, remote.client.submit(event_id, payload, **more))


def print_submitted(remote: "Remote", trigger_id: str) -> None:
    say(f"Submitted. See how it goes: {remote.command('trigger', 'show', trigger_id)}")
    remote.answer({"triggerId": trigger_id}, trigger_id)


@trigger.command("list")
@click.option("--status", type=str.upper, metavar="STATUS", help="PENDING, RUNNING, DONE or DEAD.")
@click.option("--crontab-id", help="Only the firings of this crontab.")
@operator.paged
def list_(remote: "Remote", **filters: Any) -> None:
    """List triggers, newest first."""
    remote.print_list(remote.client.triggers(**filters), _row, "such triggers")


@trigger.command()
@click.argument("trigger_id", metavar="ID")
def show(remote: "Remote", trigger_id: str) -> None:
    """Show a trigger, and the runs that it led to."""
    from fanfold.cli.common.processes import value_of

    view = remote.client.trigger(trigger_id, whole=remote.as_json)
    runs = remote.client.processes(trigger_id=view.id).page(5).items
    fields = {
        "key": view.idempotency_key,
        "payload": value_of(view.payload, view.payload_url),
        "runs": ", ".join(run.id for run in runs),
    }
    remote.print_record(view, _row(view) | fields, view.error.stack_trace if view.error else "")


def _row(view: "TriggerView") -> dict[str, object]:
    return {
        "id": view.id,
        "event": view.event_id,
        "status": view.status,
        "time": when(view.trigger_time),
        "crontab": view.crontab_id,
        "error": view.error and view.error.message,
    }

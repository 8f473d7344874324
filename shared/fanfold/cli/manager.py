"""`fanfold manager`."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common.options import JSON, F
from fanfold.cli.common.text import as_json, when
from fanfold.cli.remote import options as operator
from fanfold.cli.remote.tables import print_table
from fanfold.cli.trigger import print_submitted

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote
    from fanfold.models.managers import InstanceSummary, ManagerView, PendingAction, StoredEvent


manager = operator.Listed("manager", "See and steer the instances of your own process managers.")


def _instance(function: F) -> F:
    return click.argument("name")(click.argument("instance_id", metavar="ID")(function))


@manager.command("list")
@click.argument("name", required=False)
@operator.paged
def list_(remote: "Remote", name: str | None) -> None:
    """List the managers, or the instances of one, newest first."""
    if name is None:
        remote.print_list(remote.client.managers(), _manager_row, "managers")
    else:
        remote.print_list(remote.client.instances(name), _row, "instances")


@manager.command()
@_instance
def show(remote: "Remote", name: str, instance_id: str) -> None:
    """Show an instance's state, views and pending actions."""
    view = remote.client.instance(name, instance_id)
    views = {f"view {each}": as_json(value) for each, value in view.views.items()}
    remote.print_record(view, _row(view) | views)
    if view.pending and not remote.as_json:
        click.echo()
        print_table([_action_row(each) for each in view.pending])


@manager.command()
@_instance
@operator.paged
def events(remote: "Remote", name: str, instance_id: str) -> None:
    """List an instance's events, oldest first."""
    history = remote.client.history(name, instance_id)
    remote.print_list(history, _event_row, "stored events")


@manager.command()
@click.argument("name")
@click.argument("type_", metavar="[TYPE]", required=False)
@click.option("--data", type=JSON, help="The result, as JSON or @FILE.")
@click.option("--idempotency-key", help="The same manager and key give the first trigger again.")
def handle(remote: "Remote", name: str, type_: str | None, data: Any, **more: Any) -> None:
    """Send a manager a result, and print the id of the trigger that carries it."""
    print_submitted(remote, remote.client.handle(name, data, type=type_, **more))


@manager.command()
@_instance
def poll(remote: "Remote", name: str, instance_id: str) -> None:
    """Publish again the pending actions that nobody is working on."""
    print_submitted(remote, remote.client.poll(name, instance_id))


@manager.command()
@_instance
def rebuild(remote: "Remote", name: str, instance_id: str) -> None:
    """Delete an instance's snapshot, and fold its events again."""
    print_submitted(remote, remote.client.delete_snapshot(name, instance_id))


def _manager_row(view: "ManagerView") -> dict[str, object]:
    return {"name": view.name, "storage": view.storage, "results": ", ".join(view.results)}


def _row(view: "InstanceSummary") -> dict[str, object]:
    return {
        "id": view.id,
        "updated": when(view.updated_at),
        "events": view.num_events,
        "pending": view.num_pending,
        "state": as_json(view.state) if view.state_type else "(being rebuilt)",
    }


def _action_row(action: "PendingAction") -> dict[str, object]:
    return {
        "action": action.type,
        "kind": action.kind,
        "status": action.status,
        "due": when(action.due_at),
        "carried by": action.run_id or action.trigger_id,
        "data": as_json(action.data),
        "error": action.error and action.error.message,
    }


def _event_row(event: "StoredEvent") -> dict[str, object]:
    return {
        "number": event.number,
        "time": when(event.at),
        "event": event.type,
        "version": event.version,
        "result": event.result_type,
        "data": as_json(event.data),
    }

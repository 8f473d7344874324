"""`fanfold crontab`."""

from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from fanfold.cli.common import options
from fanfold.cli.common.options import F
from fanfold.cli.common.text import as_json, line, say, when
from fanfold.cli.remote import options as operator
from fanfold.cli.trigger import print_submitted

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote
    from fanfold.models.crontabs import CrontabView


crontab = operator.Listed("crontab", "Manage the schedules that submit triggers.")

_CREATE = "ProcessCreate"
_crontab = click.argument("name", metavar="CRONTAB")


def _settings(function: F) -> F:
    for option in (
        click.option("--overlap", type=str.upper, metavar="ALLOW|SKIP", help="If still running."),
        click.option("--timezone", help="Such as Europe/Paris. UTC unless given."),
        operator.headers,
        operator.payload,
        click.option("--event", "event_name", help="The event to submit, in place of --type."),
        options.args,
        click.option("--type", "process_type", metavar="TYPE", help="The type of run to start."),
    ):
        function = option(function)
    return function


@crontab.command("list")
@operator.paged
def list_(remote: "Remote") -> None:
    """List crontabs, newest first."""
    remote.print_list(remote.client.crontabs(), _row, "crontabs")


@crontab.command()
@_crontab
def show(remote: "Remote", name: str) -> None:
    """Show a crontab, by its name or id, and its next times."""
    _print(remote, _find(remote, name))


@crontab.command()
@click.argument("name")
@click.argument("expression")
@_settings
@click.option("--paused", "enabled", flag_value=False, default=True, help="Create it paused.")
def create(remote: "Remote", name: str, expression: str, **settings: Any) -> None:
    """Add a crontab. EXPRESSION is Unix, Quartz or AWS cron."""
    if not (settings["process_type"] or settings["event_name"] or settings["payload"]):
        raise click.UsageError("Say what it starts: pass --type, or --event.")
    _print(remote, remote.client.create_crontab(name, expression, **_fields(None, **settings)))


@crontab.command()
@_crontab
@click.option("--expression", "cron_expression", help="When it fires.")
@_settings
def update(remote: "Remote", name: str, **settings: Any) -> None:
    """Change what is given, and keep the rest.

    A header with no value, as in --header x-NAME=, is removed.
    """
    old = _find(remote, name)
    _print(remote, remote.client.update_crontab(old, **_fields(old, **settings)))


@crontab.command()
@_crontab
def pause(remote: "Remote", name: str) -> None:
    """Stop a crontab from firing."""
    _print(remote, remote.client.update_crontab(_find(remote, name), enabled=False))


@crontab.command()
@_crontab
def resume(remote: "Remote", name: str) -> None:
    """Let a paused crontab fire again."""
    _print(remote, remote.client.update_crontab(_find(remote, name), enabled=True))


@crontab.command()
@_crontab
def fire(remote: "Remote", name: str) -> None:
    """Submit a crontab's trigger now, and print its id."""
    print_submitted(remote, remote.client.fire_crontab(_find(remote, name).id))


@crontab.command()
@_crontab
def delete(remote: "Remote", name: str) -> None:
    """Delete a crontab."""
    found = _find(remote, name)
    remote.client.delete_crontab(found)
    say(f"Deleted {line(found.name)} ({found.id}).")


def _find(remote: "Remote", name: str) -> "CrontabView":
    found = [each for each in remote.client.crontabs() if name in (each.id, each.name)]
    if len(found) > 1:
        ids = ", ".join(each.id for each in found)
        raise click.UsageError(f"Several crontabs are named {name!r}: use one of the ids {ids}.")
    # The list may lag behind a crontab that was just made, and its id does not.
    return found[0] if found else remote.client.crontab(name)


def _fields(
    old: "CrontabView | None", process_type: str | None, args: Any, **fields: Any
) -> dict[str, Any]:
    headers = fields.pop("headers")
    fields = {name: value for name, value in fields.items() if value is not None or _typed(name)}
    if process_type or _typed("args"):
        if "event_name" in fields or "payload" in fields:
            raise click.UsageError("Pass either --type and --args, or --event and --payload.")
        kept = old.payload if old and old.event_name == _CREATE else {}
        payload = dict(kept)
        if process_type:
            payload["processDefName"] = process_type
        if _typed("args"):
            payload["args"] = args
        fields |= {"event_name": _CREATE, "payload": payload}
    if headers:
        fields["headers"] = _merged(old.headers, headers) if old else headers
    return fields


def _typed(name: str) -> bool:
    """Tells the JSON `null` from an option that was left out."""
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE


def _merged(old: dict[str, str], given: dict[str, str]) -> dict[str, str]:
    changes = {name.lower(): value for name, value in given.items()}
    return {name: value for name, value in (old | changes).items() if changes.get(name) != ""}


def _row(view: "CrontabView") -> dict[str, object]:
    return {
        "id": view.id,
        "name": view.name,
        "expression": view.cron_expression,
        "timezone": view.timezone,
        "next": when(next(iter(view.next_fire_times), None)) if view.enabled else "paused",
        "last": when(view.last_fired_at),
        "in words": view.in_words,
    }


def _print(remote: "Remote", view: "CrontabView") -> None:
    fields = {
        "next": ", ".join(map(when, view.next_fire_times[:5])) if view.enabled else "paused",
        "event": view.event_name,
        "payload": as_json(view.payload),
        "headers": as_json(view.headers) if view.headers else None,
        "overlap": view.overlap,
        "last trigger": view.last_trigger_id,
        "declared": "in code" if view.declared else None,
        "sync error": view.sync_error,
    }
    remote.print_record(view, _row(view) | fields)

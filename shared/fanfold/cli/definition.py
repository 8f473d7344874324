"""`fanfold definition`."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common.options import JSON
from fanfold.cli.common.text import as_json, line, say
from fanfold.cli.remote import options as operator

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote
    from fanfold.models.views import DefinitionView


definition = operator.Listed("definition", "Show, override and add process types.")

_process_type = click.argument("process_type", metavar="TYPE")
_fields = click.argument("fields", metavar="FIELD=VALUE...", nargs=-1, callback=operator.as_pairs)
_version = click.option(
    "--if-match",
    "version",
    type=click.IntRange(0),
    metavar="VERSION",
    help="Only if it is still at the version that `show` gave.",
)


@definition.command("list")
@operator.paged
def list_(remote: "Remote") -> None:
    """List the definitions in force."""
    remote.print_list(remote.client.definitions(), _row, "definitions")


@definition.command()
@_process_type
def show(remote: "Remote", process_type: str) -> None:
    """Show a definition."""
    _print(remote, remote.client.definition(process_type))


@definition.command()
@_process_type
@_fields
def create(remote: "Remote", process_type: str, fields: dict[str, str]) -> None:
    """Add a process type, with fields such as leaf=true external=true."""
    _print(remote, remote.client.create_definition(process_type, **_values(fields)))


@definition.command()
@_process_type
@_fields
@_version
def update(
    remote: "Remote", process_type: str, fields: dict[str, str], version: int | None
) -> None:
    """Override fields from the next run on, such as attempts=5.

    A value is JSON, @FILE, or else a string.
    """
    if not fields:
        raise click.UsageError("Name what to change, such as attempts=5.")
    seen = _seen(remote, process_type, version)
    _print(remote, remote.client.update_definition(seen, **_values(fields)))


@definition.command()
@_process_type
@_version
def delete(remote: "Remote", process_type: str, version: int | None) -> None:
    """Delete an added type, or the overrides of a declared one."""
    seen = _seen(remote, process_type, version)
    remote.client.delete_definition(seen)
    stored = line(as_json(seen.overrides_with({})))
    say(f"Deleted what was stored for {line(process_type)}: {stored}")


def _seen(remote: "Remote", process_type: str, version: int | None) -> "DefinitionView":
    view = remote.client.definition(process_type)
    return view if version is None else view.model_copy(update={"version": version})


def _values(fields: dict[str, str]) -> dict[str, Any]:
    def value(text: str) -> Any:
        try:
            return JSON(text)
        except click.BadParameter:
            if text.startswith(("@", "{", "[", '"')):
                raise
            return text

    return {name: value(text) for name, text in fields.items()}


def _row(view: "DefinitionView") -> dict[str, object]:
    after = view.predecessor_process_type
    return {
        "type": view.process_type,
        "kind": "external " * view.external + ("leaf" if view.leaf else "splits"),
        "parent": view.parent_process_type,
        "after": after and f"{after} ({view.predecessor_when})",
        "pool": view.pool,
        "attempts": view.allowed_attempts,
        "timeout": f"{view.allowed_seconds:g} s",
        "overridden": ", ".join(view.overridden) if view.declared else "(added)",
    }


def _print(remote: "Remote", view: "DefinitionView") -> None:
    """With the fields' own names, which `update` takes."""
    shown = view.model_dump(exclude_none=True, exclude={"declaration"})
    fields = {"processType": view.process_type} | shown
    texts = {
        name: each if isinstance(each, str) else as_json(each) for name, each in fields.items()
    }
    remote.print_record(view, texts)

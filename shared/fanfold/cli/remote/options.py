"""The options that say which API a command operates, and how it is handed that."""

from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem

from fanfold.cli.common import options
from fanfold.cli.common.options import JSON, F
from fanfold.cli.common.text import line
from fanfold.cli.remote import stacks
from fanfold.core.refusals import Refusal

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote

_TYPED, _INHERITED = "fanfold.typed", "fanfold.inherited"


def _keep(ctx: click.Context, param: click.Parameter, value: object) -> None:
    """In `meta`, which a group shares with its subcommand, so an option may stand by either."""
    if value not in (None, False):
        typed = ctx.get_parameter_source(str(param.name)) is ParameterSource.COMMANDLINE
        ctx.meta.setdefault(_TYPED if typed else _INHERITED, {})[param.name] = value


def _environments(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    try:
        return [name for name in stacks.environments() or () if name.startswith(start)]
    except Refusal:
        return []


_KEPT: dict[str, Any] = {"callback": _keep, "expose_value": False}
_OPTIONS = (
    click.option(
        "--url", metavar="URL", envvar="FANFOLD_URL", show_envvar=True, help="The API.", **_KEPT
    ),
    click.option(
        "--env",
        metavar="NAME",
        shell_complete=_environments,
        help="A deployed environment of cdk.json, in place of --url.",
        **_KEPT,
    ),
    click.option("--stack", metavar="NAME", help="A deployed stack, by its name.", **_KEPT),
    options.tenant(**_KEPT),
    click.option("--scoped", is_flag=True, help="For credentials of only one tenant.", **_KEPT),
    options.as_json(**_KEPT),
)


def _remote(ctx: click.Context, **patience: Any) -> "Remote":
    from fanfold.cli.remote.connection import Remote

    return Remote(ctx.meta.get(_TYPED, {}), ctx.meta.get(_INHERITED, {}), **patience)


class Operation(click.Command):
    """A command that calls an API. Its first argument is the `Remote` that its options name."""

    def __init__(self, name: str, callback: Callable[..., Any], **settings: Any) -> None:
        def connected(**parameters: Any) -> Any:
            with _remote(click.get_current_context()) as remote:
                return callback(remote, **parameters)

        super().__init__(name, callback=connected, **settings)
        for option in _OPTIONS:
            option(self)


class Listed(click.Group):
    """A group of operations, which lists its things when it is given no subcommand."""

    command_class = Operation

    def __init__(self, name: str, help: str) -> None:
        super().__init__(name, help=help, invoke_without_command=True)
        for option in reversed(_OPTIONS):
            option(self)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and args[0] not in self.commands:
            ctx.fail(f"{ctx.command_path} takes one of {', '.join(self.commands)}, not {args[0]!r}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        result = super().invoke(ctx)
        return result if ctx.invoked_subcommand else ctx.invoke(self.commands["list"])


def recent_runs(ctx: click.Context, _: click.Parameter, start: str) -> list[CompletionItem]:
    try:
        with _remote(ctx, timeout=3, retries=0) as remote:
            runs = list(islice(remote.client.processes(), 50))
    except (Refusal, click.ClickException):
        return []
    return [
        CompletionItem(run.id, help=line(f"{run.process_type} {run.state}"))
        for run in runs
        if run.id.startswith(start)
    ]


def as_pairs(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [each for each in given if "=" not in each]:
        raise click.BadParameter(f"{wrong[0]!r} is not NAME=VALUE")
    return {name: value for name, _, value in (each.partition("=") for each in given)}


def paged(function: F) -> F:
    cursor = click.option("--cursor", help="Go on from where an earlier list stopped.", **_KEPT)
    limit = click.option(
        "--limit", type=click.IntRange(1), metavar="N", help="List at most N (50).", **_KEPT
    )
    return limit(cursor(function))


process_id = click.argument("process_id", metavar="ID", shell_complete=recent_runs)
headers = click.option(
    "--header",
    "headers",
    metavar="x-NAME=VALUE",
    multiple=True,
    callback=as_pairs,
    help="A header for the workers.",
)
payload = click.option("--payload", type=JSON, help="The event's payload, as JSON or @FILE.")
watch = click.option("--watch", is_flag=True, help="Follow it to its end, as `watch` does.")

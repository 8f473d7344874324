"""The options that several commands take."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import click

from fanfold.core.ids import DEFAULT_TENANT, check_tenant
from fanfold.engine.store import exact_json

F = TypeVar("F", bound=Callable[..., Any])


class JsonValue(click.ParamType[Any]):
    """JSON, or `@file`, or `@-` for standard input."""

    name = "json"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        source = value[1:] if value.startswith("@") else None
        if ctx and ctx.resilient_parsing:
            return None  # shell completion must not wait for standard input
        try:
            if source is None:
                return exact_json.loads(value)
            with click.open_file(source, "rb") as file:
                return exact_json.loads(file.read())
        except OSError as error:
            self.fail(f"{source} cannot be read ({error.strerror})", param, ctx)
        except (ValueError, RecursionError) as error:
            bare = source is None and value.strip()[:1] not in '{["'
            hint = f"; a string needs its own quotes, as in '{json.dumps(value[:60])}'" * bare
            self.fail(f"{source or 'it'} is not JSON ({error}){hint}", param, ctx)


JSON = JsonValue()

args = click.option(
    "--args", type=JSON, help="The input, as JSON. @FILE reads a file, and @- standard input."
)
as_json = partial(
    click.option, "--json", "as_json", is_flag=True, help="Print JSON, as the API shows it."
)
tenant = partial(
    click.option,
    "--tenant",
    metavar="NAME",
    type=check_tenant,
    envvar="FANFOLD_TENANT",
    help=f"The tenant, if not `{DEFAULT_TENANT}`.",
)


def port(default: int) -> Callable[[F], F]:
    return click.option(
        "--port",
        type=click.IntRange(0, 65_535),
        metavar="N",
        default=default,
        show_default=True,
        help="The port on 127.0.0.1. 0 takes any that is free.",
    )


@contextmanager
def listening(port: int) -> Iterator[None]:
    """Around the start of a server."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise click.UsageError(
            f"Port {port} cannot be used ({cause}): pass another --port, or --port 0 for any."
        ) from None

"""A command's client, how its answers are printed, and what to say when a call fails."""

import os
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import click
from pydantic import ValidationError

from fanfold.cli.common.text import command, inert, print_json, say
from fanfold.cli.remote.stacks import find_api
from fanfold.cli.remote.tables import print_fields, print_table
from fanfold.client import ApiError, Client, Pages, Unreachable
from fanfold.client.signer import is_loopback
from fanfold.core.definitions import explain
from fanfold.core.ids import DEFAULT_TENANT

T = TypeVar("T")

_LIMIT = 50  # unless --limit says otherwise
_PAGE = 1_000  # the most that the API gives
_DENIED = "check AWS_PROFILE or FANFOLD_TOKEN, and pass --scoped if they are held to one tenant"


class Remote(AbstractContextManager["Remote"]):
    """`typed` holds the options on the command line, and `inherited` those from variables."""

    def __init__(self, typed: dict[str, Any], inherited: dict[str, Any], **patience: Any) -> None:
        given = inherited | typed
        self.as_json = "as_json" in given
        self._limit, self._cursor = given.get("limit", _LIMIT), given.get("cursor")
        self._tenant = given.get("tenant")
        self._flags = [
            word
            for name, value in typed.items()
            if name not in ("as_json", "limit", "cursor")
            for word in ([f"--{name}"] if value is True else [f"--{name}", value])
        ]
        url, session = given.get("url"), None
        if "env" in typed or "stack" in typed:
            if "url" in typed:
                raise click.UsageError("Pass either --url or --env, not both.")
            url, session = find_api(typed.get("env"), typed.get("stack"))
        if url is None:
            raise click.UsageError(
                "Pass --url (which `fanfold dev` prints) or --env, or set FANFOLD_URL."
            )
        try:
            self.client = Client(
                url,
                self._tenant,
                scoped="scoped" in given,
                token=os.environ.get("FANFOLD_TOKEN") or None,
                session=session,
                strict=True,
                **patience,
            )
        except ValueError as error:
            raise click.UsageError(str(error)) from None

    def command(self, *words: object) -> str:
        """Another command for the same API and tenant."""
        return command(*words, *self._flags)

    def answer(self, value: object, text: str | None = None) -> None:
        """Prints `value` for --json, or else `text` if there is any."""
        if self.as_json:
            print_json(value)
        elif text:
            click.echo(text)

    def print_list(
        self, pages: Pages[T], row_of: Callable[[T], Mapping[str, object]], noun: str
    ) -> list[T]:
        limit, cursor = self._limit, self._cursor
        items: list[T] = []
        while len(items) < limit:
            page = pages.page(min(limit - len(items), _PAGE), cursor)
            items += page.items
            if (cursor := page.next) is None:
                break
        if self.as_json:
            print_json({"items": items, "next": cursor})
        elif items:
            print_table([row_of(each) for each in items])
        else:
            say(f"There are no {noun}.")
        if cursor:
            say(f"There may be more: raise --limit, or add --cursor {cursor}")
        return items

    def print_record(self, view: object, fields: Mapping[str, object], trace: str = "") -> None:
        """`view` for --json, or else some of its `fields`, and a traceback if it has one."""
        if self.as_json:
            print_json(view)
            return
        print_fields(fields)
        if trace:
            click.echo(f"\n{inert(trace).rstrip()}")

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.client.transport.close()
        if isinstance(error, ValidationError):
            raise click.ClickException(f"That is no {error.title}: {explain(error)}")
        if isinstance(error, ApiError | Unreachable | ValueError):
            cause = error.detail if isinstance(error, ApiError) else str(error)
            remedy = self._remedy(error)
            raise click.ClickException(f"{cause.rstrip('.')}: {remedy}" if remedy else cause)

    def _remedy(self, error: Exception) -> str | None:
        url = self.client.transport.url
        if isinstance(error, Unreachable) and error.__cause__:
            return "is `fanfold dev` running there?" if is_loopback(url) else f"check {url}"
        if not isinstance(error, ApiError):
            return None
        if error.status == 403 and "held to the tenant" in error.detail:
            return "check --tenant and FANFOLD_TENANT"
        if error.status in (401, 403):
            return _DENIED
        if error.status >= 500:
            return "try again, and if it lasts see the API's logs"
        if "detail" not in error.problem:
            return f"check that {url} is a Fanfold API"
        if error.status == 404 and "process type" not in error.detail:
            return f"check the id, and --tenant (this was {self._tenant or DEFAULT_TENANT})"
        return None

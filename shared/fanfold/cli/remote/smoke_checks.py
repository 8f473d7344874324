"""The checks of `fanfold smoke`. Each gives what is wrong, or `None`."""

import secrets
import time
from collections.abc import Iterator
from datetime import datetime
from itertools import takewhile
from typing import Any

from fanfold.client import ApiError, Client
from fanfold.client.transport import Transport
from fanfold.core.process.machine import State
from fanfold.models.views import ProcessView

_NAME = "fanfold-smoke"


def checks(
    client: Client, process_type: str, args: Any, timeout: float
) -> Iterator[tuple[str, str | None]]:
    run = client.start(process_type, args, description=_NAME)
    yield "A request with no credentials is refused", _unauthenticated(client.transport.url)
    # Saved now, so that its minute passes during the run.
    crontab = client.create_crontab(
        f"{_NAME}-{secrets.token_hex(4)}",
        "* * * * *",
        {"processDefName": process_type, "args": args, "description": _NAME},
        overlap="SKIP",
    )
    try:
        yield "A run succeeds", _unsuccessful(client, run, timeout)
        fired = _first_run_of(client, crontab.id, timeout)
        traced = fired and client.trace(fired).crontab
    finally:
        client.delete_crontab(crontab.id)
    silent = f"None did in {timeout:g} s; see `fanfold dead-letter` and the logs."
    yield "A crontab starts a run that traces back to it", None if traced else silent
    if fired:
        yield "That run succeeds", _unsuccessful(client, fired, timeout)
    yield "No dead letter has appeared", _letters_since(client, run.created_at)


def _unauthenticated(url: str) -> str | None:
    anonymous = Transport(url, tenant=None, scoped=False, credentials=None, timeout=35, retries=3)
    try:
        status = anonymous.forward("GET", "/info", {}, b"").status
    finally:
        anonymous.close()
    return None if status in (401, 403) else f"It got the status {status}."


def _unsuccessful(client: Client, run: ProcessView, timeout: float) -> str | None:
    try:
        run = client.wait(run, timeout, whole=False)
    except (TimeoutError, ApiError) as error:
        return str(error)
    if run.state is State.PROCESSED:
        return None
    return " ".join([f"{run.id} ended with errors.", *(each.message for each in run.errors[:1])])


def _first_run_of(client: Client, crontab_id: str, timeout: float) -> ProcessView | None:
    deadline = time.monotonic() + timeout
    while True:
        for trigger in client.triggers(crontab_id=crontab_id):
            for run in client.processes(trigger_id=trigger.id):
                if run.predecessor_id is None:
                    return run
        if time.monotonic() >= deadline:
            return None
        time.sleep(1)


def _letters_since(client: Client, start: datetime) -> str | None:
    letters = list(takewhile(lambda each: each.created_at >= start, client.dead_letters()))
    return f"{letters[0].id}: {letters[0].reason}" if letters else None

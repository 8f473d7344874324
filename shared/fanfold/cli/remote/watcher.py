"""Follows a process through the API, and says why it failed."""

import time
from functools import partial

import click

from fanfold.cli.common import processes
from fanfold.cli.common.group import Interrupted
from fanfold.cli.common.progress import Progress
from fanfold.cli.common.text import say
from fanfold.cli.remote.connection import Remote
from fanfold.core.process.machine import State
from fanfold.models.views import ProcessView

_FIRST_PAUSE, _LAST_PAUSE = 0.1, 1.0


def watch(remote: Remote, process_id: str) -> int:
    client, pause = remote.client, _FIRST_PAUSE
    try:
        with Progress() as progress:
            while not (process := client.process(process_id, whole=False)).state.ended:
                progress.update([process], _busy(remote, process) if pause == _LAST_PAUSE else ())
                time.sleep(pause)
                pause = min(pause * 1.5, _LAST_PAUSE)
    except Interrupted:
        say(f"\nIt goes on. To stop it: {remote.command('cancel', process_id)}", "yellow")
        raise
    explain(remote, process, err=True)
    say(processes.ending_of(process), processes.colour_of(process))
    processes.print_result(client.process(process), remote.as_json)
    return processes.status_of(process)


def _busy(remote: Remote, process: ProcessView) -> list[ProcessView]:
    """Some leaves just below it that are slow or wait. One request, however wide it is."""
    if not process.num_sub_processes:
        return []
    page = remote.client.children(process, state=State.EXECUTING).page(20)
    return [each for each in page.items if each.waiting and each.waiting.reason != "queue"]


def explain(remote: Remote, process: ProcessView, *, err: bool = False) -> None:
    if not process.num_errors:
        return
    client = remote.client

    def find(process_id: str) -> ProcessView:
        return client.process(process_id, whole=False)

    causes = processes.gathered(partial(client.causes, process))
    click.echo(f"\n{processes.failures_of(causes, find)}\n", err=err)
    if process.num_errors > 1:
        say(f"To list all errors: {remote.command('list', process.id, '--errors')}")
    if process.state.ended:
        say(f"To run the failed part again: {remote.command('redrive', process.run_id)}")


def announce(remote: Remote, verb: str, process: ProcessView, follow: bool) -> int:
    """After a command has set a run going."""
    if follow:
        say(f"{verb} {processes.name_of(process)}.")
        return watch(remote, process.id)
    say(f"{verb} {processes.name_of(process)}. Follow it: {remote.command('watch', process.id)}")
    remote.answer(process, process.id)
    return 0

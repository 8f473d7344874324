"""`fanfold watch`."""

from typing import TYPE_CHECKING

import click

from fanfold.cli.remote import options as operator

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote


@click.command()
@operator.process_id
@operator.operates
def watch(remote: "Remote", process_id: str) -> int:
    """Follow a process to its end, and print its output."""
    from fanfold.cli.remote import watcher

    return watcher.watch(remote, process_id)

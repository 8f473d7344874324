"""`fanfold redrive`."""

from typing import TYPE_CHECKING

import click

from fanfold.cli.remote import options as operator

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote


@click.command()
@operator.process_id
@operator.watch
@operator.operates
def redrive(remote: "Remote", process_id: str, watch: bool) -> int:
    """Run the failed part of an ended run again.

    What succeeded is kept.
    """
    from fanfold.cli.remote.watcher import announce

    return announce(remote, "Redriving", remote.client.redrive(process_id), watch)

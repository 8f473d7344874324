"""`fanfold start`."""

from typing import TYPE_CHECKING, Any

import click

from fanfold.cli.common import options
from fanfold.cli.remote import options as operator

if TYPE_CHECKING:
    from fanfold.cli.remote.connection import Remote


@click.command()
@click.argument("process_type", metavar="TYPE")
@options.args
@click.option("--description", help="A note for whoever sees the run.")
@click.option("--trigger-id", help="A label of your own, which `list --trigger-id` finds.")
@operator.headers
@operator.watch
@operator.operates
def start(remote: "Remote", process_type: str, args: Any, watch: bool, **more: Any) -> int:
    """Start a run, and print its id."""
    from fanfold.cli.remote.watcher import announce

    return announce(remote, "Started", remote.client.start(process_type, args, **more), watch)

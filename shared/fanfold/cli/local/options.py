"""The options of the commands that run an app on this machine."""

import os
from pathlib import Path

import click


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # not on macOS
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def default_workers() -> int:
    return max(2, usable_cores())


app = click.argument("app", type=click.Path(readable=False))
db = click.option(
    "--db", type=click.Path(dir_okay=False, path_type=Path), help="The file that holds the state."
)
workers = click.option(
    "--workers",
    type=click.IntRange(1, 256),
    metavar="N",
    default=default_workers,
    help="How many worker processes. By default one for each usable core, and at least 2.",
)

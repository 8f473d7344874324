"""Starts worker processes. Imports nothing slow, so that they load the app while we load ours."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fanfold.adapters.runner import SubprocessRunner, close_all

STDERR = 2


def usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)  # not on macOS
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def default_workers() -> int:
    return max(2, usable_cores())


@contextmanager
def booted(app: str, count: int, *, debuggable: bool = True) -> Iterator[list[SubprocessRunner]]:
    """Those past the spare cores wait for `described`, or they would slow the first."""
    runners = [SubprocessRunner(app, STDERR, debuggable=debuggable) for _ in range(count)]
    try:
        for runner in runners[: max(1, usable_cores() - 1)]:
            runner.boot()
        yield runners
    finally:
        close_all(runners)


def described(runners: list[SubprocessRunner]) -> dict[str, Any]:
    """The app's manifest. Once the first worker has given that, all the others start."""
    manifest = runners[0].describe()
    for runner in runners:
        runner.boot()
    return manifest

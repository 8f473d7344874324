"""Leaves that compute, with a worker for each core."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from benchmarks.commands import run_job
from benchmarks.document import table
from benchmarks.jobs import add_squares
from fanfold.cli.local.workers import usable_cores

_BELOW = 1_000_000
_LEAVES_A_CORE = (50, 500)


def measure() -> str:
    cores, rows = usable_cores(), []
    for leaves in (each * cores for each in _LEAVES_A_CORE):
        row = [f"{leaves:,}"]
        with _clocked(row), ProcessPoolExecutor(cores) as pool:
            expected = sum(pool.map(add_squares, [_BELOW] * leaves))
        with _clocked(row):
            run_job("squares", [leaves, _BELOW], expected)
        rows.append(row)
    busy = f"Cores busy, of {cores}"
    return table(("Leaves", "`ProcessPoolExecutor`: seconds", busy, "Fanfold: seconds", busy), rows)


@contextmanager
def _clocked(row: list[str]) -> Iterator[None]:
    def computed() -> float:
        return os.times().children_user + os.times().children_system

    started, before = time.perf_counter(), computed()
    yield
    seconds = time.perf_counter() - started
    row += f"{seconds:.1f}", f"{(computed() - before) / seconds:.2f}"

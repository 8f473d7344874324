"""Each call of the client, with its route, each command, and the workers' SDK, small and large."""

import threading
import time
from collections import defaultdict
from statistics import median

from benchmarks import jobs
from benchmarks.calls import client, command_line
from benchmarks.calls.scene import Scene, Timings
from benchmarks.commands import FANFOLD, JOBS, scratch, serving
from benchmarks.document import table
from fanfold import Client, testing

_SIZES = (10, 100_000)
_ROUNDS = 3  # of the client's calls
_NAMED = 2  # the slowest of a kind, which get rows of their own


def measure() -> str:
    calls: list[Timings] = [defaultdict(list) for _ in _SIZES]
    commands: list[Timings] = [defaultdict(list) for _ in _SIZES]
    with scratch() as folder:
        with serving(*FANFOLD, "dev", JOBS, "--port", 0, "--db", folder / "state.db") as server:
            assert server.stdout
            url = server.stdout.readline().split()[-1].rstrip("/")
            # It goes on to print each request for work, and must not wait for a reader.
            threading.Thread(target=server.stdout.read, daemon=True).start()
            with Client(url) as api:
                for size, called, commanded in zip(_SIZES, calls, commands, strict=True):
                    scene = Scene(api, size)
                    for _ in range(_ROUNDS):
                        client.call_each(scene, called)
                    command_line.run_each(scene, url, commanded)
                routes = _routes(api)
        command_line.run_local(folder, commands[0])
    untimed = routes - {name[1].strip("`") for name in calls[0]}
    return "\n\n".join(
        [
            _summary(calls, commands),
            f"Routes not timed: {', '.join(sorted(untimed)) or 'none'}.",
            _sdk(),
        ]
    )


def _routes(api: Client) -> set[str]:
    paths = api.openapi()["paths"].items()
    return {f"{method.upper()} {path}" for path, methods in paths for method in methods}


def _summary(calls: list[Timings], commands: list[Timings]) -> str:
    local = [name for name in commands[0] if name not in commands[-1]]
    rows = [
        *_rows("client call", calls),
        *_rows("command", commands),
        *((f"The local command {name[0]}", _span(commands[0], [name]), "") for name in local),
    ]
    return table(("Timed", *(f"ms, {size:,} children" for size in _SIZES)), rows)


def _rows(kind: str, timings: list[Timings]) -> list[tuple[str, ...]]:
    """The slowest on a large run by name, and then the range of all the others."""
    large = timings[-1]
    ordered = sorted(large, key=lambda name: median(large[name]), reverse=True)
    groups = {f"The {kind} {name[0]}": [name] for name in ordered[:_NAMED]}
    others = ordered[_NAMED:]
    groups[f"The other {len(others)} {kind}s"] = others
    return [(label, *(_span(each, names) for each in timings)) for label, names in groups.items()]


def _span(timings: Timings, names: list[tuple[str, ...]]) -> str:
    medians = [1_000 * median(timings[name]) for name in names]
    least, most = f"{min(medians):,.0f}", f"{max(medians):,.0f}"
    return least if least == most else f"{least} to {most}"


def _sdk() -> str:
    def microseconds(process_type: str, args: object, size: int, output: int) -> str:
        started = time.perf_counter()
        if (given := testing.run(jobs.app, process_type, args).output) != output:
            raise RuntimeError(f"{process_type} of {args} gave {given}, not {output}.")
        return f"{1e6 * (time.perf_counter() - started) / size:,.0f}"

    testing.run(jobs.app, "tree", [1])  # to warm up
    rows = [
        (
            "`child`, an executor and an aggregator",
            *(microseconds("tree", [size], size, sum(range(size))) for size in _SIZES),
        ),
        (
            "With a key, `checkpoint`, `progress`, `cancelled` and `children()`",
            *(microseconds("survey", size, size, size - 1) for size in _SIZES),
        ),
    ]
    return table(("`testing.run`", *(f"µs a child, of {size:,}" for size in _SIZES)), rows)

"""Progress on standard error: live on a terminal, and plain lines elsewhere."""

import os
import sys
import threading
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from fanfold.adapters.runner.terminal import TERMINAL
from fanfold.cli.common.processes import colour_of, elapsed, name_of, progress_of, waiting_of
from fanfold.cli.common.text import inert, is_live, line, say
from fanfold.models.views import ProcessView

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_FIRST_GAP, _LAST_GAP = 1.0, 30.0  # between plain lines, so that a long run's log stays short
_BUSY_SHOWN = 6


class Progress:
    def __init__(self) -> None:
        self._wants_live = is_live()
        self._live: Live | None = None
        self._lock = threading.Lock()
        self._said: list[str] = []
        self._noticed: set[str] = set()
        self._gap = _FIRST_GAP
        self._next = 0.0

    def __enter__(self) -> Self:
        TERMINAL.clear = self._erase
        TERMINAL.above_display = self._write if self._wants_live else None
        return self

    def __exit__(self, *_: object) -> None:
        self._erase()
        TERMINAL.above_display = None

    def _erase(self) -> None:
        with self._lock:
            live, self._live = self._live, None
            if live:
                live.stop()

    def update(self, runs: Sequence[ProcessView], busy: Sequence[ProcessView] = ()) -> None:
        """`busy` are processes below the runs that are slow, or wait for something."""
        if self._wants_live:
            with self._lock:
                if not TERMINAL.lent:
                    self._live = self._live or _start_live()
                    self._live.update(_picture(runs, busy), refresh=True)
            return
        lines = [f"{line(run.process_type)}: {_stage(run)}" for run in runs]
        lines += [_doing(each) for each in busy if _stalls(each)][:1]
        if lines != self._said and not TERMINAL.lent and time.monotonic() >= self._next:
            self._said, self._next = lines, time.monotonic() + self._gap
            self._gap = min(self._gap * 1.2, _LAST_GAP)
            say("\n".join(lines))

    def notice(self, text: str) -> None:
        """Says it once."""
        if text not in self._noticed:
            self._noticed.add(text)
            self._write(f"{inert(text)}\n".encode())

    def _write(self, data: bytes) -> None:
        """Puts whole lines above the live display, from any thread."""
        with self._lock:
            if self._live:
                from rich.text import Text

                text = Text.from_ansi(data.decode(errors="replace").removesuffix("\n"))
                self._live.console.print(text, soft_wrap=True)
            else:
                os.write(sys.stderr.fileno(), data)


def _stalls(process: ProcessView) -> bool:
    return process.waiting is not None and process.waiting.reason in ("retry", "report")


def _stage(run: ProcessView) -> str:
    return ", ".join(filter(None, [run.state, progress_of(run), waiting_of(run) * _stalls(run)]))


def _doing(process: ProcessView) -> str:
    doing = ", ".join(filter(None, [waiting_of(process), progress_of(process)]))
    return f"  {name_of(process)} {doing}"


def _start_live() -> "Live":
    # Imported here, since a quick run is over before it has anything to draw.
    from rich.console import Console
    from rich.live import Live

    live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
    live.start()
    return live


def _picture(runs: Sequence[ProcessView], busy: Sequence[ProcessView]) -> "RenderableType":
    from rich.console import Group
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 2))
    for run in runs:
        colour = colour_of(run)
        known = run.num_sub_processes or run.percent_complete or run.state.ended
        bar = ProgressBar(
            total=100 if known else None,
            completed=run.percent_complete,
            width=24,
            complete_style=colour,
            finished_style=colour,
            pulse_style=colour,
        )
        counts = progress_of(run) if run.waiting and run.waiting.reason == "children" else ""
        name = Text(line(run.process_type, 30), "bold")
        grid.add_row(name, bar, Text(counts or _stage(run)), Text(elapsed(run), "dim"))
    ranked = sorted(busy, key=lambda each: (not _stalls(each), each.created_at))[:_BUSY_SHOWN]
    notes = [
        Text(_doing(each), "yellow" if _stalls(each) else "dim", no_wrap=not _stalls(each))
        for each in ranked
    ]
    return Group(grid, *notes)

"""Lists and records, laid out for people."""

import sys
from collections.abc import Mapping

import click

from fanfold.cli.common.text import line

_GAP = "  "
_COLOURS = {
    **dict.fromkeys(("PROCESSED", "DONE"), "green"),
    **dict.fromkeys(("PROCESSED_WITH_ERRORS", "DEAD"), "red"),
}


def print_table(rows: list[Mapping[str, object]]) -> None:
    """Leaves out empty columns. On a terminal the last is cut to fit, but ids never are.

    rich's tables would take a second for each thousand rows, and wrap ids.
    """
    from rich.cells import cell_len, set_cell_size
    from rich.console import Console

    names = [name for name in rows[0] if any(row[name] for row in rows)]
    cells = [[line(str(row[name] or "")) for name in names] for row in rows]
    cells.insert(0, [name.upper() for name in names])
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    if sys.stdout.isatty():
        room = Console().width - sum(width + len(_GAP) for width in widths[:-1])
        widths[-1] = min(widths[-1], max(room, 20))

    def fitted(text: str, width: int) -> str:
        cut = set_cell_size(text, width - 1) + "…" if cell_len(text) > width else text
        padding = " " * (width - cell_len(cut))
        return (click.style(cut, _COLOURS[text]) if text in _COLOURS else cut) + padding

    heading, *lines = (_GAP.join(map(fitted, row, widths)).rstrip() for row in cells)
    click.echo("\n".join([click.style(heading, bold=True), *lines]))


def print_fields(fields: Mapping[str, object]) -> None:
    """Leaves out those that are empty."""
    shown = {name: str(value) for name, value in fields.items() if value not in (None, "")}
    width = max(map(len, shown))
    for name, text in shown.items():
        value = click.style(line(text, 1_000), _COLOURS.get(text))
        click.echo(f"{click.style(name.ljust(width), bold=True)}{_GAP}{value}")

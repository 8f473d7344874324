"""Works out a CSV file's delimiter and columns from its first rows, or says why it cannot."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel

from fanfold.sdk.errors import PermanentError
from fanfold.sources import csv_advice
from fanfold.sources.chunks import added_field
from fanfold.sources.csv_dialect import Dialect, Reading, Row
from fanfold.sources.csv_titles import Title, find_title
from fanfold.sources.text import Text

Ragged = Literal["error", "pad", "fit", "skip"]

_DELIMITERS = ",;\t|"
_SAMPLE_BYTES = 128 * 1024
_SAMPLE_ROWS = 50
# Excel's way to name the delimiter. Saved again, the line may be quoted or padded.
_SEP_LINE = re.compile(r'("?)sep=([^\w"\r\n])\1(?:\2*|,*) *[\r\n]*', re.IGNORECASE)


class Layout(BaseModel, frozen=True):
    """All that a chunk needs to know of the file's first rows."""

    dialect: Dialect
    columns: tuple[str, ...]
    width: int  # more than there are columns, if a spreadsheet left empty ones at the right
    # If the rows end with a delimiter and the header does not, or the other way round.
    other_widths: tuple[int, ...] = added_field(default=())


@dataclass(frozen=True)
class Options:
    """What the caller said about the files."""

    delimiter: str | None
    quote: str | None
    escape: str | None
    skip_spaces: bool | None
    skip_lines: int
    header: bool
    columns: Sequence[str] | None
    ragged: Ragged

    def __post_init__(self) -> None:
        for option in ("delimiter", "quote", "escape"):
            value = getattr(self, option)
            is_character = isinstance(value, str) and len(value) == 1 and value not in "\r\n"
            if value is not None and not is_character:
                raise PermanentError(f"{option}= must be one character, not {value!r}.")
        delimiters = self.delimiter or _DELIMITERS
        if self.quote and self.quote in delimiters:
            raise PermanentError(f"quote={self.quote!r} cannot also be a delimiter.")
        if self.escape and (self.escape in delimiters or self.escape == self.quote):
            raise PermanentError(
                f"escape={self.escape!r} cannot also be a delimiter or the quote. "
                "A quote that is written twice needs no option."
            )
        if self.ragged not in get_args(Ragged):
            raise PermanentError(f"ragged= must be one of {get_args(Ragged)}, not {self.ragged!r}.")
        names = self.columns
        if names is None:
            if not self.header:
                raise PermanentError("header=False needs columns=[...] to name the cells.")
        elif isinstance(names, str) or not names or len(set(names)) < len(names):
            raise PermanentError(f"columns= must be a list of different names, not {names!r}.")


def read_layout(text: Text, options: Options) -> tuple[Layout, list[str]]:
    """Takes `text` past the header, if there is one. Also gives the lines that it went by."""
    delimiters = _pass_preamble(text, options)
    sample = text.peek(_SAMPLE_BYTES).splitlines(keepends=True)
    lines = [text.decode(line, number) for number, line in enumerate(sample, text.line)]
    readings = [_try(lines, each, options) for each in delimiters]
    reading = _choose(text, readings, options)
    _refuse_escapes(text, lines, readings, reading, options)
    columns, rows = list(options.columns or []), reading.rows
    width = len(columns)
    if options.header and rows:
        _refuse_title(text, readings, reading, options)
        header, *rows = rows
        if not columns:
            columns, width = _names(header, rows, options.ragged), header.width
        elif not (header.span <= width <= header.width or _is_wider_table(rows, header, width)):
            raise text.problem(
                text.line + header.start,
                f"the header has {header.width} cells, but columns= has {width} names.",
            )
        text.advance(b"".join(sample[: header.end]))
    elif options.header and reading.failure:
        start, error = reading.failure
        width = lines[start].count(reading.dialect.delimiter) + 1
        cause = csv_advice.bad_quote(error, lines[start:], [], reading.dialect, width)
        raise text.problem(text.line + start, cause)
    elif options.ragged == "skip" and len(rows) > 1 and not _any_fits(reading, width):
        raise text.problem(
            text.line + rows[0].start,
            f"this row has {rows[0].width} cells, but columns= has {width} names. None of the "
            "first rows has that many, so all of them would be skipped.",
        )
    layout = Layout(
        dialect=reading.dialect,
        columns=tuple(columns),
        width=width,
        other_widths=() if options.ragged == "fit" else _other_widths(rows, len(columns), width),
    )
    return layout, lines


def _pass_preamble(text: Text, options: Options) -> str:
    """Takes `text` to the first row, and gives the delimiters that the file may have."""
    sep_line = _SEP_LINE.fullmatch(text.peek(1).decode(text.encoding, "replace"))
    text.skip_lines(max(options.skip_lines, 1 if sep_line else 0))
    while options.header and (line := text.peek(1)) and not line.strip(b"\r\n"):
        text.take(1)
    if sep_line and sep_line[2] not in (options.delimiter, options.quote, options.escape):
        return (options.delimiter or "") + sep_line[2]
    return options.delimiter or _DELIMITERS


def _try(lines: list[str], delimiter: str, options: Options) -> Reading:
    def read(skip_spaces: bool) -> Reading:
        dialect = Dialect(
            delimiter=delimiter, quote=options.quote, skip_spaces=skip_spaces, escape=options.escape
        )
        return Reading.of(lines, dialect, _SAMPLE_ROWS)

    reading = read(bool(options.skip_spaces))
    # A header typed as `id, name, note` shows that the space belongs to the delimiter.
    spaced = reading.width > 1 and all(cell[:1] == " " for cell in reading.rows[0].cells[1:])
    if not (spaced and options.header and options.skip_spaces is None):
        return reading
    return reading if find_title(reading.rows, options.ragged) else read(True)


def _any_fits(reading: Reading, width: int) -> bool:
    return any(row.fits(width) for row in reading.rows)


def _is_wider_table(rows: list[Row], header: Row, width: int) -> bool:
    """Whether most rows have `width` cells, of which the header names only some."""
    return width > header.width and 2 * sum(row.width == width for row in rows) > len(rows)


def _choose(text: Text, readings: list[Reading], options: Options) -> Reading:
    """Of the delimiters in the first row, the one that gives most rows the same width."""
    if options.columns and not options.header:
        readings = [each for each in readings if _any_fits(each, len(options.columns))] or readings
    dividing = [reading for reading in readings if reading.width > 1]
    if not dividing:
        return readings[0]
    best, *others = sorted(dividing, key=lambda each: (-each.agreeing, -each.width))
    if others and others[0].agreeing == best.agreeing > 1:
        one, other = best.dialect.delimiter, others[0].dialect.delimiter
        raise text.problem(
            text.line + best.rows[0].start,
            f"both {one!r} and {other!r} divide the first rows evenly. "
            "Say which it is with delimiter=.",
        )
    return best


def _refuse_escapes(
    text: Text, lines: list[str], readings: list[Reading], chosen: Reading, options: Options
) -> None:
    """Read without its escapes, a file seems to have ragged rows, or a title."""
    # If the very first row cannot be read, it has not shown the delimiter.
    for reading in [chosen] if chosen.rows else readings:
        if not csv_advice.has_backslash_escape(lines, reading.dialect):
            continue
        escaped = Reading.of(lines, reading.dialect.with_backslash_escapes(), _SAMPLE_ROWS)
        width = len(options.columns or ()) or escaped.width
        # The sample may end inside a cell, which is the fault of neither reading.
        is_cut = escaped.ends_in_a_cell and len(escaped.rows) > 1
        misfits, left = reading.misfits(width, is_cut), escaped.misfits(width, is_cut)
        parses = escaped.failure is None or escaped.ends_in_a_cell
        nearly_all_fit = 3 * len(left) < len(escaped.rows)
        if parses and nearly_all_fit and len(left) < len(misfits):
            cause = f"the cells of this row cannot be told apart. {csv_advice.USE_ESCAPE}"
            raise text.problem(text.line + misfits[0], cause)


def _refuse_title(text: Text, readings: list[Reading], chosen: Reading, options: Options) -> None:
    # A title may hold no delimiter, or another than the table's, and so have misled the choice.
    in_doubt = chosen.width == 1 or not chosen.fits(chosen.width)
    suspects = [chosen, *(each for each in readings if in_doubt and each is not chosen)]
    found = [
        (reading, title)
        for reading in suspects
        if (title := find_title(reading.rows, options.ragged))
        and (reading is chosen or _explains_more(reading, title, chosen))
    ]
    if not found:
        return
    reading, title = max(found, key=lambda each: (each[1].certain, each[1].header.width))
    first = reading.rows[0]
    # With columns=, the caller vouches for a header that leaves columns without a name.
    named = len(options.columns or ())
    is_named = named == first.width or (named == title.header.width and not title.may_be_names)
    if title.certain or not is_named:
        raise text.problem(text.line + first.start, _title_message(first, title, text.line))


def _explains_more(other: Reading, title: Title, chosen: Reading) -> bool:
    """Whether another delimiter finds a table in rows that the chosen one does not divide."""
    table = [row for row in other.rows[1:] if row.width == title.header.width]
    return title.header.width > 1 and (chosen.width == 1 or len(table) >= chosen.agreeing)


def _title_message(first: Row, title: Title, first_line: int) -> str:
    line, width = first_line + title.header.start, title.header.width
    sign = f"{first.cells[0][:60]!r} looks like a title above the header on line {line}"
    if title.certain:
        return f"{sign}. Pass skip_lines={line - 1}, in a call for only the files that start so."
    if first.width == 1 < width:
        otherwise = "the file has one column, name a delimiter= that it does not hold"
    elif first.width > width:
        otherwise = f"the rows are ragged, first name all {first.width} columns with columns=[...]"
    elif first.width < width and title.may_be_names:
        otherwise = f"it is the header, skip it as well, and name all {width} columns with "
        otherwise += "columns=[...] and header=False"
    else:
        otherwise = f"it is the header, name all {width} columns with columns=[...]"
    return (
        f"{sign}, but that line may be data. If this is a title, give the number of lines above "
        f"the header as skip_lines=. If {otherwise}."
    )


def _names(header: Row, rows: list[Row], ragged: Ragged) -> list[str]:
    """A key for each column that has a name or a value: `a`, then `a.1` if the name repeats."""
    spans = [row.span for row in rows if row.width == header.width and ragged != "fit"]
    names = [cell.strip() for cell in header.cells[: max([header.span, *spans])]]
    taken, repeats = set(names), Counter[str]()
    keys = []
    for name in names:
        key = name
        while repeats[name] and key in taken:
            key = f"{name}.{repeats[name]}"
            repeats[name] += 1
        repeats[name] = max(repeats[name], 1)
        taken.add(key)
        keys.append(key)
    return keys


def _other_widths(rows: list[Row], named: int, width: int) -> tuple[int, ...]:
    """The widths of rows that differ from the header only in the delimiters at their end."""
    others = [row for row in rows if row.fits(named) and row.width != width]
    longer = [row for row in others if row.width > width]
    if longer and not _ends_with_delimiters(rows, longer, width):
        others = [row for row in others if row.width < width]
    return tuple(sorted({named, *(row.width for row in others)} - {width})) if others else ()


def _ends_with_delimiters(rows: list[Row], longer: list[Row], width: int) -> bool:
    """Whether that is the file's habit. If not, a stray delimiter may have shifted some cells."""
    exact = [row for row in rows if row.width == width]
    if not exact:
        return True
    last_is_optional = any(row.span < width for row in exact)
    is_shifted = last_is_optional or any(map(csv_advice.has_cell_cut_in_two, longer))
    return len(longer) >= len(exact) and not is_shifted

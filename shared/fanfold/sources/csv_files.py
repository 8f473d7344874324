"""Cuts CSV into chunks, never inside a quoted cell, and reads a chunk's rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from fanfold.sources import csv_advice
from fanfold.sources.chunks import (
    DEFAULT_SIZE,
    MAX_ROW_SIZE,
    Chunk,
    added_field,
    cut,
    require_integer,
)
from fanfold.sources.csv_dialect import Reading, Row
from fanfold.sources.csv_layout import Layout, Options, Ragged, read_layout
from fanfold.sources.cursors import Checkpoints
from fanfold.sources.objects import Location
from fanfold.sources.text import Text

_BLANK_LINE = re.compile(rb"\A[\r\n]|\n[\r\n]|\r\r")


class CsvChunk(Chunk, frozen=True):
    """Some whole rows of a CSV file."""

    layout: Layout
    ragged: Ragged = "error"
    keep_empty: bool = False
    blank_lines_are_rows: bool = added_field(default=False)

    def rows(self) -> Iterator[dict[str, str]]:
        """Each row's cells, as text, by the name of their column."""
        columns, width = self.layout.columns, self.layout.width
        named = len(columns)
        widths = {width, *self.layout.other_widths}
        lines = self._lines()
        parser = self.layout.dialect.reader(lines)
        lines_read = 0
        for cells in parser:
            if len(cells) in widths and (len(cells) == named or not any(cells[named:])):
                # With one column, a writer quotes an empty cell to tell it from a blank line.
                if any(cells) or (self.keep_empty and cells) or width == 1:
                    yield dict(zip(columns, cells, strict=False))
            elif any(map(str.strip, cells)):
                row = Row(cells, lines_read, parser.line_num)
                if self._is_kept(row):
                    yield dict(zip(columns, cells + [""] * named, strict=False))
                elif self.ragged != "skip":
                    lines.seek(0)
                    raise self._problem(self.line + row.start, self._misfit(row, list(lines)))
            elif self.blank_lines_are_rows and not cells:
                yield {columns[0]: ""}
            lines_read = parser.line_num

    def _is_kept(self, row: Row) -> bool:
        if self.ragged == "fit":
            return True
        loses_nothing = row.span <= len(self.layout.columns)
        # Only spaces follow the last column, as in `1,tea, `.
        has_usual_width = row.width in (self.layout.width, *self.layout.other_widths)
        return loses_nothing and (self.ragged == "pad" or has_usual_width)

    def _misfit(self, row: Row, lines: list[str]) -> str:
        layout = self.layout
        if row.width == layout.width:
            return (
                "this row has a value in a column that the header does not name. "
                f"Name all {layout.width} columns with columns=[...]."
            )
        return csv_advice.ragged_row(row, lines, layout.dialect, layout.width)


class _Cutter:
    def __init__(self, text: Text, options: Options, keep_empty: bool) -> None:
        self._text = text
        self._layout, self._first_lines = read_layout(text, options)
        self._ragged = options.ragged
        self._keep_empty = keep_empty

    def take(self, size: int) -> bytes:
        line = self._text.line
        data = self._text.take(size)
        decoded = self._text.decode(data, line)
        dialect = self._layout.dialect
        # With neither of these, every line end is a row's end.
        if any(mark and mark in decoded for mark in (dialect.quote, dialect.escape)):
            data += self._rest_of_row(data, line)
        if self._ragged == "error" and data.endswith((b"\\\n", b"\\\r", b"\\\r\n")):
            self._refuse_escaped_line_end(data.splitlines(keepends=True)[-1])
        return data

    def chunk(self, data: bytes, **reference: Any) -> CsvChunk | None:
        # With one column there is no delimiter, so an empty row is a blank line.
        keeps_blank_lines = self._keep_empty and self._layout.width == 1
        blank_lines_are_rows = keeps_blank_lines and _BLANK_LINE.search(data) is not None
        if not blank_lines_are_rows and not data.strip(b"\r\n"):
            return None
        return CsvChunk(
            **reference,
            layout=self._layout,
            ragged=self._ragged,
            keep_empty=self._keep_empty,
            blank_lines_are_rows=blank_lines_are_rows,
        )

    def _refuse_escaped_line_end(self, last: bytes) -> None:
        """The next chunk would see half of that row, and no sign of why it is short."""
        text, dialect, width = self._text, self._layout.dialect, self._layout.width
        lines = [text.decode(last, text.line - 1), text.decode(text.peek(1), text.line)]
        is_short = 0 < Reading.of(lines[1:], dialect).width < len(self._layout.columns)
        if is_short and csv_advice.escape_mends(lines, dialect, width):
            raise text.problem(text.line - 1, f"this row is ragged. {csv_advice.USE_ESCAPE}")

    def _rest_of_row(self, data: bytes, line: int) -> bytearray:
        """The further lines, if any, of the row that is open at the end of `data`.

        Counting quotes would not do: the one in `5" nail` opens nothing. So the parser reads
        `data`, and asks for more only while it is inside a cell.
        """
        text, rest = self._text, bytearray()
        rows_end = 0  # the number of lines in the rows that are complete

        def further() -> Iterator[str]:
            while parser.line_num > rows_end:
                if len(rest) > text.max_row_size:
                    raise text.too_long(line + rows_end)
                number, more = text.line, text.take(1)
                if not more:
                    return
                rest.extend(more)
                yield text.decode(more, number)

        lines = io.TextIOWrapper(io.BytesIO(data), text.encoding, newline="")
        parser = self._layout.dialect.reader(chain(lines, further()))
        try:
            for _ in parser:
                rows_end = parser.line_num
        except csv.Error as error:
            cause = self._bad_quote(error, data + rest, rows_end, parser.line_num)
            raise text.problem(line + rows_end, cause) from error
        return rest

    def _bad_quote(self, error: csv.Error, data: bytes, start: int, end: int) -> str:
        lines = [line.decode(self._text.encoding) for line in data.splitlines(keepends=True)]
        others = [*self._first_lines, *lines[:start], *lines[end:]]
        layout = self._layout
        return csv_advice.bad_quote(error, lines[start:end], others, layout.dialect, layout.width)


def csv_chunks(
    url: Location | Iterable[Location],
    size: int = DEFAULT_SIZE,
    *,
    encoding: str = "utf-8",
    delimiter: str | None = None,
    quote: str | None = '"',
    escape: str | None = None,
    skip_spaces: bool | None = None,
    skip_lines: int = 0,
    header: bool = True,
    columns: Sequence[str] | None = None,
    ragged: Ragged = "error",
    keep_empty: bool = False,
    max_row_size: int = MAX_ROW_SIZE,
    ctx: Checkpoints | None = None,
) -> Iterator[CsvChunk]:
    """Cuts one or several CSV files, plain or gzip, into chunks of about `size` bytes.

    Args:
        url: A path or an `s3://` URL, or several, such as `list_objects(folder)`.
        size: A chunk ends with the row in which it reaches this many unpacked bytes.
        encoding: That of the files that have no byte-order mark. It is never guessed.
        delimiter: By default a comma, semicolon, tab or bar, whichever fits the first rows.
        quote: The character around quoted cells, or None if nothing is quoted.
        escape: The character, usually a backslash, that makes a quote, a delimiter, a line end
            or itself part of a cell.
        skip_spaces: Drops the spaces after a delimiter. By default, if the header has them.
        skip_lines: The number of lines above the header.
        header: False if the first row is data. `columns` is then required.
        columns: Names to use in place of the header's.
        ragged: For a row of the wrong width: `"error"`, `"pad"` (add or drop empty cells at its
            end), `"fit"` (also drop values past the last column) or `"skip"`.
        keep_empty: True to get rows such as `,,`, and the blank lines of a one-column file.
        max_row_size: Stops a quote that is never closed from filling the memory.
        ctx: The splitter's context, to checkpoint after each chunk and resume on a retry.
            Yield each chunk's children before you take the next chunk.
    """
    require_integer("skip_lines", skip_lines, at_least=0)
    options = Options(delimiter, quote, escape, skip_spaces, skip_lines, header, columns, ragged)
    return cut(
        url,
        lambda text: _Cutter(text, options, keep_empty),
        size=size,
        encoding=encoding,
        max_row_size=max_row_size,
        ctx=ctx,
    )

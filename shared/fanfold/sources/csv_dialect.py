"""How a CSV file writes its cells, and the rows that one such dialect finds in some lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel

from fanfold.sources.chunks import added_field

if TYPE_CHECKING:
    from _csv import Reader


class Dialect(BaseModel, frozen=True):
    delimiter: str
    quote: str | None
    skip_spaces: bool
    escape: str | None = added_field(default=None)

    def reader(self, lines: Iterable[str]) -> "Reader":
        """The one parser that both cuts and reads, so the two agree on where a row ends."""
        # The limit, 128 KB by default, is the whole process's. `max_row_size` stands in for it.
        csv.field_size_limit(2**31 - 1)
        return csv.reader(
            self._keeping_plain_escapes(lines, self.escape) if self.escape else lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=self.skip_spaces,
            strict=True,  # or a quote that is never closed silently swallows the rows after it
        )

    def with_backslash_escapes(self) -> "Dialect":
        return self.model_copy(update={"escape": "\\"})

    def _keeping_plain_escapes(self, lines: Iterable[str], escape: str) -> Iterator[str]:
        r"""Doubles each escape that escapes nothing. The parser would read the null `\N` as `N`."""
        special = f"{self.delimiter}{self.quote or ''}{escape}\"'\r\n"
        pair = re.compile(f"{re.escape(escape)}(.)")
        for line in lines:
            if escape in line:
                line = pair.sub(lambda at: at[0] if at[1] in special else escape + at[0], line)
            # After an escaped line end, the parser takes only a real one for the end of the row.
            yield line if line.endswith(("\r", "\n")) else line + "\n"


class Row(NamedTuple):
    cells: list[str]
    start: int  # indexes into the lines that were read
    end: int

    @property
    def width(self) -> int:
        return len(self.cells)

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)

    @property
    def span(self) -> int:
        """The width without the empty cells at the right."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    def fits(self, width: int) -> bool:
        """Whether it has that many cells, apart from empty ones at the right."""
        return self.span <= width <= self.width


@dataclass
class Reading:
    """The rows that are not blank, as one dialect divides some lines."""

    dialect: Dialect
    rows: list[Row]
    failure: tuple[int, csv.Error] | None = None

    @classmethod
    def of(cls, lines: Iterable[str], dialect: Dialect, limit: int | None = None) -> "Reading":
        reading = cls(dialect, [])
        parser = dialect.reader(lines)
        start = 0
        try:
            for cells in parser:
                if any(map(str.strip, cells)):
                    reading.rows.append(Row(cells, start, parser.line_num))
                start = parser.line_num
                if len(reading.rows) == limit:
                    break
        except csv.Error as error:  # perhaps only because the lines end inside a cell
            reading.failure = (start, error)
        return reading

    @property
    def width(self) -> int:
        return self.rows[0].width if self.rows else 0

    @property
    def agreeing(self) -> int:
        return sum(row.width == self.width for row in self.rows)

    @property
    def ends_in_a_cell(self) -> bool:
        return self.failure is not None and is_unclosed(self.failure[1])

    def misfits(self, width: int, is_cut: bool) -> list[int]:
        """Where the rows start that cannot be read, or have not that many cells."""
        starts = [row.start for row in self.rows if not row.fits(width)]
        if self.failure and not (is_cut and self.ends_in_a_cell):
            starts.append(self.failure[0])
        return starts

    def fits(self, width: int) -> bool:
        return all(row.fits(width) for row in self.rows)


def is_unclosed(error: csv.Error) -> bool:
    return "end of data" in str(error)

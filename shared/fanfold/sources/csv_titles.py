"""Notices that a CSV file's first row is not its header, which would spoil every row."""

import re
from collections import Counter
from typing import NamedTuple

from fanfold.sources.csv_dialect import Row

_NUMBER = re.compile(r"[-+(]?[$€£]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?[%)]?")
_DATE = re.compile(r"\d{1,4}[-/]\d\d?[-/]\d{1,4}([T ].*)?")
_WORDS = re.compile(r"([^\W\d][\w ()/%.-]*)?")
_NO_VALUE = {"", "-", "na", "n/a", "nan", "none", "null", r"\n"}
_TITLE_ROWS = 10


class Title(NamedTuple):
    header: Row  # the likeliest one
    certain: bool  # or else skipping to it might lose a row of data

    @property
    def may_be_names(self) -> bool:
        return _is_names(self.header, self.header.span)


class _Table(NamedTuple):
    """The rows that have the commonest shape."""

    rows: list[Row]
    width: int
    span: int

    @classmethod
    def among(cls, rows: list[Row]) -> "_Table":
        width = Counter(row.width for row in reversed(rows)).most_common(1)[0][0]
        span = max(row.span for row in rows if row.width == width)
        return cls([row for row in rows if span <= row.width <= width], width, span)

    def first_full_row(self) -> Row:
        full = (row for row in self.rows if not _has_gap(row, self.span))
        return next(full, self.rows[0])

    def header(self) -> Row | None:
        """The row of names below which a column of numbers or dates starts."""
        for place, row in enumerate(self.rows[:_TITLE_ROWS]):
            if _heads(row, self.rows[:place], self.rows[place + 1 :], self.span):
                return row
        return None


def find_title(rows: list[Row], ragged: str) -> Title | None:
    """Looks in a file's first rows for signs that its table starts below the very first."""
    if len(rows) < 2:
        return None
    first, *rest = rows
    table = _Table.among(rest)
    start, header = table.first_full_row(), table.header()
    same_width = [row for row in rest if row.width == first.width]
    narrower = first.width < table.span
    wider = first.span > table.width and not same_width
    # A spreadsheet pads its title with empty cells to the width of the table.
    one_cell = first.span == 1 < table.span
    prose = _reads_as_prose(first, start)

    if header and (narrower or wider or one_cell):
        has_own_rows = not one_cell and _heads(first, [], same_width, first.span)
        return Title(header, header is start and not has_own_rows and (prose or not wider))
    if one_cell:
        return Title(start, certain=False)
    if header and _stands_apart(rows, header, table):
        return Title(header, certain=False)
    recurs = any(row.start > start.start for row in same_width)
    if recurs or not (narrower or wider):
        return None
    # No row of the table has the first row's width, so `ragged` would apply to all of them.
    if _is_names(start, table.span):
        loses_data = narrower or ragged in ("error", "skip")
    else:
        loses_data = ragged == "skip" or (narrower and ragged != "fit")
    if prose or (loses_data and len(table.rows) > 1):
        return Title(start, certain=False)
    return None


def _stands_apart(rows: list[Row], header: Row, table: _Table) -> bool:
    """Whether what is above `header`, though as wide, is more than a header above some units."""
    place = rows.index(header)
    first, above, below = rows[0], rows[place - 1], rows[place + 1 :]
    if _reads_as_prose(first, header) or _has_gap(first, table.span):
        return True
    # The signs that are left are weak: `item,2027` may head a table whose first row is untidy.
    after_blank_line = above.end < header.start and header.end == below[0].start
    has_sign = after_blank_line or any(map(_kind, first.cells[1:]))
    is_words = all(_WORDS.fullmatch(cell.strip()) for cell in header.cells)
    shapes = {tuple(map(_kind, row.cells[: table.span])) for row in below}
    is_tidy_table = table.span > 1 and len(below) > 1 and len(shapes) == 1
    return has_sign and is_words and is_tidy_table


def _reads_as_prose(row: Row, header: Row) -> bool:
    """As `Sales, May`, `Exported:,today` and `# by Al,Bo` do."""

    def is_spaced(row: Row) -> bool:
        return any(cell.startswith(" ") for cell in row.cells[1 : row.span])

    opening = row.cells[0].strip()
    is_comment = opening.startswith("# ") or opening.endswith(":") or ": " in opening
    return is_comment or (is_spaced(row) and not is_spaced(header))


def _kind(cell: str) -> str | None:
    if _DATE.fullmatch(cell.strip()):
        return "date"
    return "number" if _NUMBER.fullmatch(cell.strip()) else None


def _has_gap(row: Row, span: int) -> bool:
    """An index column, at the left, often has no name."""
    return not all(cell.strip() for cell in row.cells[1:span])


def _is_names(row: Row, span: int) -> bool:
    names = [cell.strip().lower() for cell in row.cells[:span] if cell.strip()]
    has_value = any(_kind(name) or name in _NO_VALUE for name in names)
    return not has_value and not _has_gap(row, span) and len(set(names)) == len(names)


def _heads(row: Row, above: list[Row], below: list[Row], span: int) -> bool:
    if not below or not _is_names(row, span):
        return False
    for column in range(span):
        kind = _kind(below[0].cells[column])
        if kind is None or not row.cells[column].strip():
            continue
        starts_here = all(_kind(each.cells[column]) != kind for each in above)
        alike = sum(_kind(each.cells[column]) == kind for each in below)
        if starts_here and 2 * alike > len(below):
            return True
    return False

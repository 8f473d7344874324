"""Says what is wrong with a row. It advises an option only if the lines at hand bear it out."""

import csv
import re
from collections.abc import Sequence

from fanfold.sources.csv_dialect import Dialect, Reading, Row, is_unclosed

USE_ESCAPE = r'This file escapes with a backslash, so pass escape="\\".'


def has_backslash_escape(lines: Sequence[str], dialect: Dialect) -> bool:
    """Whether a backslash that is not read as an escape stands where one would matter."""
    if dialect.escape or "\\" in (dialect.delimiter, dialect.quote):
        return False
    special = re.escape(f"{dialect.delimiter}{dialect.quote or ''}\r\n")
    return re.search(rf"\\[{special}]", "".join(lines)) is not None


def escape_mends(lines: Sequence[str], dialect: Dialect, width: int) -> bool:
    """Whether these lines are rows of `width` cells once backslashes are read as escapes."""
    if not has_backslash_escape(lines, dialect):
        return False
    escaped = Reading.of(lines, dialect.with_backslash_escapes())
    # The lines were cut without regard to escapes, so the last row may be unfinished.
    parses = escaped.failure is None or escaped.ends_in_a_cell
    return parses and bool(escaped.rows) and escaped.fits(width)


def _quotes_are_plain(lines: Sequence[str], dialect: Dialect, width: int) -> bool:
    """Whether the rows fit without quoting, and no cell is enclosed in quotes."""
    if dialect.quote is None or has_backslash_escape(lines, dialect):
        return False
    plain = Reading.of(lines, dialect.model_copy(update={"quote": None}))
    cells = (cell for row in plain.rows for cell in row.cells)
    enclosed = any(len(cell) > 1 and cell[0] == cell[-1] == dialect.quote for cell in cells)
    return plain.fits(width) and not enclosed


def bad_quote(
    error: csv.Error, row: Sequence[str], others: Sequence[str], dialect: Dialect, width: int
) -> str:
    """`row` is the lines of the bad row, and `others` some more of the file's."""
    if is_unclosed(error) and not any(dialect.quote and dialect.quote in line for line in row):
        return "the file ends with an escape character. It may have been cut short."
    cause = "is never closed" if is_unclosed(error) else "goes on after its closing quote"
    if escape_mends(row, dialect, width):
        remedy = USE_ESCAPE
    elif _quotes_are_plain([*others, *row], dialect, width):
        remedy = "If quotes are ordinary characters in this file, pass quote=None."
    else:
        remedy = "Mend the row: inside quotes, a quote is written twice."
    return f"a quoted cell in this row {cause}. {remedy}"


def has_cell_cut_in_two(row: Row) -> bool:
    """`Smith, John` without quotes leaves a cell that starts with a space."""
    return any(cell.startswith(" ") and cell.strip() for cell in row.cells[1:])


def ragged_row(row: Row, lines: Sequence[str], dialect: Dialect, width: int) -> str:
    """`lines` are those of the row's chunk."""
    loses_a_value = row.span > width or (row.width > width and has_cell_cut_in_two(row))
    if escape_mends(lines, dialect, width):
        remedy = USE_ESCAPE
    elif width == 1 and loses_a_value:
        remedy = "If the file has one column, name a delimiter= that it does not hold."
    elif loses_a_value or has_backslash_escape(lines, dialect):
        remedy = "Mend the row: a cell that holds the delimiter or a line end needs quotes."
    else:
        remedy = 'If only empty cells at its end are missing or extra, pass ragged="pad".'
    return f"this row is ragged: it has {row.width} cells and the header has {width}. {remedy}"

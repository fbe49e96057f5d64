"""CSV as spreadsheets save it, and as they can safely open it."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import chain, islice
from typing import BinaryIO, TextIO

from edge_runtime.domain.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Spreadsheets would run these, round them, or take them for a power of ten.
NOT_TEXT = re.compile(rf"'*(\s*[{re.escape(''.join(FORMULA_STARTS))}]|\d{{12,}}$|\d+[eE]\d+$)")
SEPARATORS = ",;\t|"
MOST_BYTES, MOST_ROWS, MOST_CELLS = 50_000_000, 200_000, 10_000_000
MOST_TITLE_ROWS = 50
END = "\0"  # a line after the last, which ends up in a cell if a quotation is never closed

Row = tuple[int, list[str]]  # its number, as a spreadsheet shows it, and its cells


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    # All are quoted, or a semicolon could start a new cell where that is the separator.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerows([_guarded("" if cell is None else str(cell)) for cell in row] for row in rows)


def read_rows(path: str, content: BinaryIO, headings_in: Callable[[list[str]], int]) -> list[Row]:
    """The header, and the rows below it that are not empty.

    The header is the early row in which `headings_in` counts the most, under any separator.
    """
    whole = content.read(MOST_BYTES + 1)
    size = whole.count(b"\n") + max(map(whole.count, SEPARATORS.encode()))
    if len(whole) > MOST_BYTES or size > MOST_CELLS:
        raise InputError(f"{path} has over {MOST_BYTES // 10**6} MB or {MOST_CELLS:,} cells.")
    try:
        candidates = [
            (headings_in(cells), -number, len(cells), separator)
            for separator in SEPARATORS
            for number, cells in islice(_rows(whole, separator), MOST_TITLE_ROWS)
        ]
        count, header, width, separator = max(candidates, key=lambda one: one[:3])
        filled = (row for row in _rows(whole, separator) if row[0] >= -header and any(row[1]))
        rows = list(islice(filled, MOST_ROWS + 3)) if count else []  # with the header and the END
    except UnicodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except csv.Error as error:
        raise InputError(f"{path} is not CSV: {error}.") from error
    if len(rows) > MOST_ROWS + 2:
        raise InputError(f"{path} has over {MOST_ROWS:,} rows.")
    for number, row in rows:
        inner_lines = (line for cell in row for line in cell.split("\n")[1:])
        if any(line == END or line.count(separator) >= width - 1 for line in inner_lines):
            raise InputError(f"{path}, row {number}: a quotation mark is left open.")
    return rows[:-1]


def _rows(whole: bytes, separator: str) -> Iterable[Row]:
    lines = chain(io.TextIOWrapper(io.BytesIO(whole), "utf-8-sig"), ["\n", END])
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return enumerate(([_unguarded(cell.strip()) for cell in row] for row in rows), start=1)


def _guarded(cell: str) -> str:
    return f"'{cell}" if NOT_TEXT.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if NOT_TEXT.match(cell) else cell

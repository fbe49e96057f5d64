"""CSV as spreadsheets save it, and as they can safely open it."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import BinaryIO, TextIO

from edge_runtime.domain.errors import InputError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Spreadsheets would run these, round them, or take them for a power of ten.
NOT_TEXT = re.compile(rf"'*(\s*[{re.escape(''.join(FORMULA_STARTS))}]|\d{{12,}}$|\d+[eE]\d+$)")
SEPARATORS = ",;\t|"
MOST_BYTES = 50_000_000
MOST_TITLE_ROWS = 50

Row = tuple[int, list[str]]  # its number, as a spreadsheet shows it, and its cells


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    # All are quoted, or a semicolon could start a new cell where that is the separator.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerows([_guarded("" if cell is None else str(cell)) for cell in row] for row in rows)


def read_rows(path: str, content: BinaryIO, headings_in: Callable[[list[str]], int]) -> list[Row]:
    """The header, and the rows below it that are not empty.

    The header is the early row in which `headings_in` counts the most, under any separator.
    """
    text = _text(path, content)

    def rows(separator: str) -> Iterable[Row]:
        lines = csv.reader(
            io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True
        )
        return enumerate(([_unguarded(cell.strip()) for cell in line] for line in lines), start=1)

    try:
        candidates = [
            (headings_in(cells), -number, len(cells), separator)
            for separator in SEPARATORS
            for number, cells in islice(rows(separator), MOST_TITLE_ROWS)
        ]
        count, header, _, separator = max(
            candidates, key=lambda one: one[:3], default=(0, 0, 0, "")
        )
        return (
            [row for row in rows(separator) if row[0] >= -header and any(row[1])] if count else []
        )
    except csv.Error as error:
        raise InputError(f"{path} is not CSV: {error}.") from error


def _text(path: str, content: BinaryIO) -> str:
    if len(whole := content.read(MOST_BYTES + 1)) > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**6} MB.")
    try:
        return whole.decode("utf-8-sig")
    except UnicodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def _guarded(cell: str) -> str:
    return f"'{cell}" if NOT_TEXT.match(cell) else cell


def _unguarded(cell: str) -> str:
    return cell.removeprefix("'") if NOT_TEXT.match(cell) else cell

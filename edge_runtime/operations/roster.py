"""People to and from a spreadsheet."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from edge_runtime.domain.dates import parse_date
from edge_runtime.domain.errors import InputError, PersonError, RuleError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import Person, headcount
from edge_runtime.domain.progress import Progress, no_progress
from edge_runtime.domain.spreadsheet import Row, read_rows
from edge_runtime.operations.people import Edit, add, differences, edit
from edge_runtime.operations.rules import GROUP_SEPARATORS
from edge_runtime.store.events import log
from edge_runtime.store.people import People

MOST_LISTED = 500
HEADINGS = {  # each column's spellings, in lower case and without spaces or marks
    "name": ("name", "fullname", "person"),
    "first_name": ("firstname", "givenname", "forename"),
    "last_name": ("lastname", "surname", "familyname"),
    "id": ("edgeid",),
    "groups": ("groups", "group"),
    "card": ("card", "cardnumber", "cardno", "cardid", "badge", "badgenumber", "fob"),
    "pin": ("pin", "pincode"),
    "valid_from": ("validfrom", "from", "datefrom", "start", "startdate", "firstday"),
    "valid_until": (
        *("validuntil", "validto", "until", "to", "dateto", "end", "enddate", "lastday"),
        *("expires", "expiry"),
    ),
    "suspended": ("suspended",),
    "consent": ("consent",),
}
COLUMNS = {spelling: column for column, spellings in HEADINGS.items() for spelling in spellings}
# A column with such a heading may limit someone's access, so it cannot just be passed over.
LIMITING = re.compile(
    "valid|expir|until|suspen|block|locked|activ|abled|status|revo[kc]|leav|left|terminat|exit"
    "|finish|^end|ends?$"
)
CLEARED_IF_EMPTY = ("groups", "card", "valid_from", "valid_until")
ANSWERS = dict.fromkeys(["yes", "y", "true", "1", "x"], True) | dict.fromkeys(
    ["no", "n", "false", "0"], False
)


@dataclass(frozen=True)
class Change:
    row: int
    name: str
    what: str


@dataclass(frozen=True)
class Imported:
    added: int
    changed: int
    unchanged: int
    ignored_columns: tuple[str, ...]
    changes: tuple[Change, ...]  # the first ones


class _OnlyTryingError(Exception):
    """Undoes the transaction of a dry run."""


def export_people(people: People) -> list[Sequence[object]]:
    """A header, and a row each. Never a PIN, a sample or a template."""
    everyone = people.all()
    header = [
        "name",
        "groups",
        "card",
        "valid_from",
        "valid_until",
        "suspended",
        "consent",
        "edgeid",
    ]
    log(people.database, Kind.EXPORTED, headcount(len(everyone)))
    return [header, *map(_cells, everyone)]


def import_people(
    people: People,
    path: str,
    content: BinaryIO,
    *,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Imported:
    """Add those who are new and update the rest, all or nothing. Nobody is removed."""
    columns, ignored, rows = _read(path, content)
    counts: Counter[str] = Counter()
    seen: dict[str, int] = {}
    changes: list[Change] = []
    try:
        with people.database.in_bulk(), people.database.transaction():
            for number, cells in progress(rows, "importing", len(rows)):
                try:
                    before, after = _apply(people, _fields(columns, cells))
                    if (earlier := seen.setdefault(after.id, number)) != number:
                        raise PersonError(f"{after.name} is in row {earlier} too.")
                    _check_whole(before, columns[len(cells) :])
                except (InputError, PersonError, RuleError) as error:
                    raise InputError(
                        f"{path}, row {number}: {error} Nothing was imported."
                    ) from error
                counts[
                    "added" if not before else "unchanged" if before == after else "changed"
                ] += 1
                if before != after and len(changes) < MOST_LISTED:
                    changes.append(Change(number, after.name, _what(before, after)))
            if dry_run:
                raise _OnlyTryingError
    except _OnlyTryingError:
        pass
    return Imported(
        counts["added"], counts["changed"], counts["unchanged"], ignored, tuple(changes)
    )


def _what(before: Person | None, after: Person) -> str:
    blank = Person(after.id, after.name, after.enrolled, ())
    return "; ".join(["new"] * (not before) + differences(before or blank, after))


def _cells(person: Person) -> list[object]:
    return [
        *(person.name, "; ".join(person.groups), person.card, person.valid_from),
        *(person.valid_until, "yes" if person.suspended else "no", person.consent, person.id),
    ]


def _read(path: str, content: BinaryIO) -> tuple[list[str | None], tuple[str, ...], list[Row]]:
    def headings_in(cells: list[str]) -> int:
        found = {COLUMNS.get(_plain(cell)) for cell in cells} - {None}
        return len(found) if "name" in found or found >= {"first_name", "last_name"} else 0

    if not (rows := read_rows(path, content, headings_in)):
        raise InputError(f"{path} has no header row with a column called name.")
    (number, header), *rows = rows
    columns = [COLUMNS.get(_plain(heading)) for heading in header]
    for heading, column in zip(header, columns, strict=True):
        if column and columns.count(column) > 1:
            raise InputError(f"{path}, row {number}: two columns give the {column}. Keep one.")
        near = difflib.get_close_matches(_plain(heading), COLUMNS, 1, 0.8)
        if not column and (near or LIMITING.search(_plain(heading))):
            guess = COLUMNS[near[0]] if near else "valid_from, valid_until or suspended"
            raise InputError(
                f"{path}, row {number}: the column {heading!r} is unknown. Call it {guess}, if "
                "that is what it means, or else delete it."
            )
    if "name" in columns and ("first_name" in columns) != ("last_name" in columns):
        raise InputError(
            f"{path}, row {number}: it is unclear whether name is the whole name. "
            "Call the two first name and last name, or keep only the whole name."
        )
    ignored = tuple(
        heading or f"number {place + 1}"
        for place, heading in enumerate(header)
        if not columns[place] and (heading or any(any(row[place : place + 1]) for _, row in rows))
    )
    return columns, ignored, [row for row in rows if row[1] != header]


def _fields(columns: list[str | None], cells: list[str]) -> dict[str, str]:
    if any(cells[len(columns) :]):
        raise InputError("it has more cells than the header. Put quotes around any with a comma.")
    if any("\n" in cell for column, cell in zip(columns, cells, strict=False) if column):
        raise InputError("a cell holds several lines. Is a quotation mark left open?")
    padded = [*cells, *[""] * len(columns)]
    fields = {column: cell for column, cell in zip(columns, padded, strict=False) if column}
    parts = (fields.pop(part, "") for part in ("first_name", "last_name"))
    return {"name": " ".join(parts)} | fields


def _check_whole(person: Person | None, missing: list[str | None]) -> None:
    """A row that stops short may mean its last cells to be empty, or may have been cut off."""
    for column in CLEARED_IF_EMPTY:
        if column in missing and getattr(person, column, None):
            raise InputError(f"it ends before its {column}. To clear that, give an empty cell.")


def _apply(people: People, fields: dict[str, str]) -> tuple[Person | None, Person]:
    """An empty cell clears a date, a card or the groups, and leaves the rest as they are."""
    readers: dict[str, Callable[[str], Any]] = {
        "groups": lambda text: tuple(filter(str.strip, re.split(f"[{GROUP_SEPARATORS}]", text))),
        "card": lambda text: text or None,
        "valid_from": lambda text: parse_date(text) if text else None,
        "valid_until": lambda text: parse_date(text) if text else None,
    }
    wishes = {name: read(fields[name]) for name, read in readers.items() if name in fields}
    wishes |= {name: fields[name] for name in ("pin", "consent") if fields.get(name)}
    if answer := fields.get("suspended"):
        if answer.lower() not in ANSWERS:
            raise InputError(f"suspended must be yes or no, not {answer!r}.")
        wishes["suspended"] = ANSWERS[answer.lower()]

    name = fields["name"]
    if not any(map(str.isalnum, name)):
        raise PersonError(f"{name!r} cannot be a name.")
    if person := people.get(fields.get("id", "").lower()):
        return person, edit(people, person.id, Edit(name=name, **wishes))
    if people.named(name):
        person = people.one(name)
        return person, edit(people, person.id, Edit(**wishes))
    if people.removed_id(fields.get("id", "")):
        raise PersonError(f"{name} has been erased. To add them anew, empty their edgeid cell.")
    return None, add(people, name, Edit(**wishes))


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())

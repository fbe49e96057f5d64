"""The audit log as people ask for it: by name, and in the site's time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo

from edge_runtime.domain.clock import stamp
from edge_runtime.domain.dates import parse_moment
from edge_runtime.store.events import Filter, Row
from edge_runtime.store.people import People

UNITS = {"m": "minutes", "h": "hours", "d": "days"}


def make_filter(
    people: People,
    zone: tzinfo | None,
    kinds: Sequence[str] = (),
    person: str | None = None,
    since: str | None = None,
    until: str | None = None,
) -> Filter:
    """A time is a date, a date and a time of day, or an age such as 12h."""
    return Filter(
        tuple(kind.replace("-", " ") for kind in kinds if kind),
        (people.removed_id(person) or people.one(person).id) if person else None,
        _moment(since, zone, is_end=False) if since else None,
        _moment(until, zone, is_end=True) if until else None,
    )


def localised(rows: Iterable[Row], zone: tzinfo | None) -> Iterator[Row]:
    for row in rows:
        local = datetime.fromisoformat(row.time).astimezone(zone)
        yield Row(row.number, local.isoformat(" ", "seconds"), *row[2:])


def _moment(text: str, zone: tzinfo | None, *, is_end: bool) -> str:
    if age := re.fullmatch(r"([0-9]{1,5}) ?([mhd])", text):
        return stamp(datetime.now(UTC) - timedelta(**{UNITS[age[2]]: int(age[1])}))
    moment = parse_moment(text)
    moment = moment.replace(year=min(moment.year, 9996), tzinfo=moment.tzinfo or zone)
    return stamp(moment + timedelta(days=is_end and ":" not in text))

"""The audit log. Its rows are numbered, so their order holds even when the clock does not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edge_runtime.domain.author import author
from edge_runtime.domain.events import Event, Kind
from edge_runtime.store.database import Database

PAGE = 2000
SELECT = """SELECT events.id, time, kind, name, person_id, reason, author, terminal
            FROM events LEFT JOIN people ON people.id = person_id"""
LAST_NUMBER = 2**62


class Row(NamedTuple):
    number: int
    time: str
    kind: str
    person: str | None  # None once the person is erased
    person_id: str | None
    reason: str | None
    author: str | None
    terminal: str | None  # None for this one


@dataclass(frozen=True)
class Filter:
    kinds: Sequence[str] = ()
    person_id: str | None = None
    since: str | None = None
    before: str | None = None
    but_not: Sequence[str] = ()  # kinds

    def where(self) -> tuple[str, list[object]]:
        given = {
            "person_id = ?": self.person_id,
            "time >= ?": self.since,
            "time < ?": self.before,
            "events.id >= (SELECT min(first) FROM event_days WHERE day >= date(?))": self.since,
            "events.id <= (SELECT max(last) FROM event_days WHERE day <= ?)": self.before,
        }
        tests = [test for test, value in given.items() if value]
        # One person has fewer events than one kind, so the plus keeps SQLite off the kinds' index.
        tests += (
            [f"{'+' * bool(self.person_id)}kind IN ({', '.join('?' * len(self.kinds))})"]
            if self.kinds
            else []
        )
        tests.append(f"kind NOT IN ({', '.join('?' * len(self.but_not))})")
        return " AND ".join(tests), [*filter(None, given.values()), *self.kinds, *self.but_not]


def log(
    database: Database, kind: Kind, reason: str | None = None, person_id: str | None = None
) -> None:
    """A change that someone made."""
    record(database, Event(kind, reason, person_id, author()))


def record(database: Database, event: Event, terminal: str | None = None) -> None:
    """An event that is recorded twice stands once."""
    database.execute(
        """INSERT INTO events (time, kind, person_id, reason, author, uuid, terminal)
           VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING""",
        *(event.time, str(event.kind), event.person_id, event.reason, event.author, event.uuid),
        terminal,
    )


def read(database: Database, wanted: Filter, after: int = 0) -> Iterator[Row]:
    """A page at a time, so that a slow reader holds up no erasure."""
    condition, parameters = wanted.where()
    while page := database.execute(
        f"{SELECT} WHERE events.id > ? AND {condition} ORDER BY events.id LIMIT {PAGE}",
        *(after, *parameters),
    ):
        yield from map(Row._make, page)
        after = page[-1][0]


def newest(database: Database, wanted: Filter, count: int, before: int = LAST_NUMBER) -> list[Row]:
    condition, parameters = wanted.where()
    rows = database.execute(
        f"{SELECT} WHERE events.id < ? AND {condition} ORDER BY events.id DESC LIMIT ?",
        *(before, *parameters, count),
    )
    return list(map(Row._make, rows))


def own_after(database: Database, uuid: str | None, count: int) -> list[Event]:
    """From the start, if that event is not here, as after a restore."""
    rows = database.execute(
        """SELECT kind, reason, person_id, author, time, uuid FROM events
           WHERE id > coalesce((SELECT id FROM events WHERE uuid = ?), 0)
           AND uuid NOTNULL AND terminal ISNULL ORDER BY id LIMIT ?""",
        *(uuid, count),
    )
    return [Event(*row) for row in rows]


def count(database: Database, wanted: Filter) -> int:
    condition, parameters = wanted.where()
    return int(
        database.execute(f"SELECT count(*) FROM events WHERE {condition}", *parameters)[0][0]
    )


def keep_last(database: Database, count: int) -> None:
    database.execute("DELETE FROM events WHERE id <= (SELECT max(id) FROM events) - ?", count)


def keep_since(database: Database, time: str) -> None:
    """From the oldest end only: a later row with an early time was written under a wrong clock."""
    database.execute(
        """DELETE FROM events WHERE id < coalesce(
               (SELECT min(id) FROM events WHERE time >= ?), (SELECT max(id) FROM events))""",
        time,
    )

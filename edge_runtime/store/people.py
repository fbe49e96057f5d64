"""The people in a store, and the change feed that tells others about them."""

from collections import defaultdict
from dataclasses import dataclass
from uuid import uuid4

from edge_runtime.domain.errors import PersonError
from edge_runtime.domain.people import Credential, Person, name_key, tidy_name
from edge_runtime.store.database import Database
from edge_runtime.store.events import log

SHORTEST_ID = 8  # characters of an ID that may stand for it


@dataclass(frozen=True)
class People:
    database: Database

    def all(self) -> list[Person]:
        return self._select("TRUE")

    def named(self, name: str) -> list[Person]:
        return self._select("name_key = ?", name_key(name))

    def one(self, name_or_id: str) -> Person:
        """The person with this name, in any letter case, or with an ID that starts so."""
        key = name_key(name_or_id)
        found = self.named(name_or_id)
        if len(key) >= SHORTEST_ID:
            by_id = self._select("people.id BETWEEN ? AND ?", key, key + "~")
            found += [person for person in by_id if person not in found]
        if not found:
            raise PersonError(f"Nobody is enrolled as {name_or_id!r}. See: edgeid people list")
        if len(found) > 1:
            ids = ", ".join(f"{person.id} (enrolled {person.enrolled})" for person in found)
            raise PersonError(
                f"{name_or_id!r} could be several people. Give one of these IDs: {ids}"
            )
        return found[0]

    def name_of(self, person_id: str) -> str:
        return str(self.database.execute("SELECT name FROM people WHERE id = ?", person_id)[0][0])

    def add(self, name: str) -> str:
        person_id = str(uuid4())
        self.database.execute(
            "INSERT INTO people (id, name, name_key) VALUES (?, ?, ?)",
            *(person_id, tidy_name(name), name_key(name)),
        )
        return person_id

    def rename(self, person_id: str, name: str) -> None:
        self.database.execute(
            "UPDATE people SET name = ?, name_key = ? WHERE id = ?",
            *(tidy_name(name), name_key(name), person_id),
        )

    def remove(self, person_id: str) -> None:
        self.database.execute("DELETE FROM people WHERE id = ?", person_id)

    def announce(self, person_id: str, event: str) -> None:
        """Put a change in the feed and in the audit log."""
        self.database.execute("REPLACE INTO changes (person_id) VALUES (?)", person_id)
        log(self.database, event, person_id)

    def _select(self, condition: str, *parameters: object) -> list[Person]:
        rows = self.database.execute(
            f"""SELECT people.id, name, enrolled, credentials.id, modality, side,
                    (SELECT count(*) FROM samples WHERE credential_id = credentials.id)
                FROM people LEFT JOIN credentials ON person_id = people.id
                WHERE {condition} ORDER BY name_key, people.rowid, side""",
            *parameters,
        )
        held: dict[tuple[str, str, str], list[Credential]] = defaultdict(list)
        for row in rows:
            held[row[:3]] += [Credential(*row[3:])] if row[3] else []
        return [Person(*person, tuple(credentials)) for person, credentials in held.items()]

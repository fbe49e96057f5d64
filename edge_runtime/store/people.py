"""The people in a store, and the change feed that tells others about them."""

from dataclasses import dataclass
from uuid import uuid4

import msgspec

from edge_runtime.access.secrets import card_key
from edge_runtime.domain.errors import PersonError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import Person, name_key, tidy_name
from edge_runtime.store.database import Database
from edge_runtime.store.events import log
from edge_runtime.store.site import Site

SHORTEST_ID = 8  # characters of an ID that may stand for it

_DECODER = msgspec.json.Decoder(Person, strict=False)


@dataclass(frozen=True)
class People:
    database: Database

    def all(self) -> list[Person]:
        return self._select("TRUE")

    def search(self, text: str, offset: int, limit: int) -> tuple[int, list[Person]]:
        """How many have this in their name or as their card, and one page of them."""
        key = name_key(text) if text.strip() else ""
        found = "FROM people WHERE instr(name_key, ?) OR card_key = ?"
        [(total,)] = self.database.execute(f"SELECT count(*) {found}", key, card_key(key))
        page = f"rowid IN (SELECT rowid {found} ORDER BY name_key, rowid LIMIT ? OFFSET ?)"
        return total, self._select(page, key, card_key(key), limit, offset)

    def get(self, person_id: str) -> Person | None:
        return next(iter(self._select("id = ?", person_id)), None)

    def holder_of(self, card: str) -> Person | None:
        return next(iter(self._select("card_key = ?", card_key(card))), None)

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

    def update(self, person: Person) -> None:
        execute = self.database.execute
        execute(
            """UPDATE people SET name = ?, name_key = ?, valid_from = ?, valid_until = ?,
                   suspended = ?, card = ?, card_key = ?, consent = ? WHERE id = ?""",
            *(person.name, name_key(person.name), person.valid_from, person.valid_until),
            *(person.suspended, person.card, person.card and card_key(person.card)),
            *(person.consent, person.id),
        )
        execute("DELETE FROM memberships WHERE person_id = ?", person.id)
        for group in person.groups:
            execute(
                "INSERT INTO memberships SELECT ?, id FROM groups WHERE name_key = ?",
                *(person.id, name_key(group)),
            )
        for one in person.credentials:
            execute("UPDATE credentials SET duress = ? WHERE id = ?", one.duress, one.id)

    def set_pin(self, person_id: str, hashed: bytes | None) -> None:
        self.database.execute("UPDATE people SET pin = ? WHERE id = ?", hashed, person_id)

    def pin_of(self, person_id: str) -> bytes | None:
        rows = self.database.execute("SELECT pin FROM people WHERE id = ?", person_id)
        return rows[0][0] if rows else None

    def seen(self, person_id: str) -> None:
        self.database.execute("UPDATE people SET last_seen = NULL WHERE id = ?", person_id)

    def date_unseen(self, now: str) -> None:
        self.database.execute("UPDATE people SET last_seen = ? WHERE last_seen IS NULL", now)

    def unseen_since(self, time: str) -> list[str]:
        return [person.id for person in self._select("last_seen < ?", time)]

    def expired_before(self, day: str) -> list[str]:
        return [person.id for person in self._select("valid_until < ?", day)]

    def removed_id(self, start: str) -> str | None:
        """The ID of an erased person, from its start."""
        if len(start) < SHORTEST_ID:
            return None
        rows = self.database.execute(
            """SELECT person_id FROM changes WHERE person_id BETWEEN ? AND ?
               AND person_id NOT IN (SELECT id FROM people)""",
            *(start.lower(), start.lower() + "~"),
        )
        return rows[0][0] if len(rows) == 1 else None

    def remove(self, person_id: str) -> None:
        self.database.execute("DELETE FROM people WHERE id = ?", person_id)

    def changed(self, person_id: str) -> int:
        """Put them in the feed. Gives their new revision."""
        [(revision,)] = self.database.execute(
            "REPLACE INTO changes (person_id) VALUES (?) RETURNING revision", person_id
        )
        return int(revision)

    def announce(self, person_id: str, kind: Kind, reason: str | None = None) -> None:
        """Put a change in the feed and in the audit log."""
        Site(self.database).check_in_charge()
        self.changed(person_id)
        self.seen(person_id)
        log(self.database, kind, reason, person_id)

    def _select(self, condition: str, *parameters: object) -> list[Person]:
        rows = self.database.execute(
            f"""SELECT json_object(
                    'id', id, 'name', name, 'enrolled', enrolled, 'valid_from', valid_from,
                    'valid_until', valid_until, 'suspended', suspended, 'card', card,
                    'has_pin', pin IS NOT NULL, 'consent', consent,
                    'groups', (SELECT json_group_array(name ORDER BY name) FROM memberships
                        JOIN groups ON groups.id = group_id WHERE person_id = people.id),
                    'credentials', (SELECT json_group_array(json_object(
                        'id', id, 'modality', modality, 'side', side, 'duress', duress, 'samples',
                        (SELECT count(*) FROM samples WHERE credential_id = credentials.id)
                    ) ORDER BY side) FROM credentials WHERE person_id = people.id))
                FROM people WHERE {condition} ORDER BY name_key, rowid""",
            *parameters,
        )
        return [_DECODER.decode(person) for (person,) in rows]

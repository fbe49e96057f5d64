"""People and rules as records that another store can be made to match."""

from dataclasses import dataclass
from typing import Annotated

import msgspec

from edge_runtime.store.database import Database
from edge_runtime.store.templates import add_sample

Id = Annotated[str, msgspec.Meta(pattern="^[0-9a-f-]{36}$")]
Cell = str | int | None

PERSON = "name name_key enrolled valid_from valid_until suspended card card_key consent".split()  # noqa: SIM905
RULES = {  # those that others refer to come first
    "schedules": "id, name, name_key, periods, on_holidays",
    "groups": "id, name, name_key, schedule_id, needs_both, doors",
    "holidays": "day, name",
}
RuleRows = dict[str, list[tuple[Cell, ...]]]


class CredentialRecord(msgspec.Struct, frozen=True):
    modality: str
    side: str | None
    duress: int
    samples: dict[Id, bytes]


class PersonRecord(msgspec.Struct, frozen=True):
    """With no template, since each terminal has its own model."""

    id: Id
    fields: dict[str, Cell]
    pin: bytes | None
    groups: list[Id]
    credentials: dict[Id, CredentialRecord]


@dataclass(frozen=True)
class Mirror:
    database: Database

    def rules(self) -> RuleRows:
        select = self.database.execute
        return {table: select(f"SELECT {RULES[table]} FROM {table} ORDER BY 1") for table in RULES}

    def put_rules(self, wanted: RuleRows) -> None:
        """Rows are changed in place, since a group that is deleted takes its members with it."""
        held, execute = self.rules(), self.database.execute
        execute("PRAGMA defer_foreign_keys = ON")
        for table, columns in RULES.items():
            key, *others = columns.split(", ")
            for gone in {row[0] for row in held[table]} - {row[0] for row in wanted[table]}:
                execute(f"DELETE FROM {table} WHERE {key} = ?", gone)
            for row in set(wanted[table]) - set(held[table]):
                execute(_upsert(table, [key, *others]), *row)

    def record(self, person_id: str) -> PersonRecord:
        select = self.database.execute
        [(pin, *cells)] = select(
            f"SELECT pin, {', '.join(PERSON)} FROM people WHERE id = ?", person_id
        )
        groups = select(
            "SELECT group_id FROM memberships WHERE person_id = ? ORDER BY 1", person_id
        )
        credentials = {
            credential_id: CredentialRecord(
                modality,
                side,
                duress,
                dict(
                    select(
                        "SELECT id, arrays FROM samples WHERE credential_id = ? ORDER BY id",
                        credential_id,
                    )
                ),
            )
            for credential_id, modality, side, duress in select(
                "SELECT id, modality, side, duress FROM credentials WHERE person_id = ? ORDER BY 1",
                person_id,
            )
        }
        fields = dict(zip(PERSON, cells, strict=True))
        return PersonRecord(person_id, fields, pin, [one for (one,) in groups], credentials)

    def put(self, record: PersonRecord) -> list[tuple[str, str, bytes]]:
        """Gives the modality, the ID and the content of each sample that is new here."""
        execute, who = self.database.execute, record.id
        # The card's last holder has a new record too, which may come later.
        execute(
            "UPDATE people SET card = NULL, card_key = NULL WHERE card_key = ?",
            record.fields["card_key"],
        )
        execute(
            _upsert("people", ["id", "pin", *PERSON]),
            who,
            record.pin,
            *map(record.fields.get, PERSON),
        )
        execute("DELETE FROM memberships WHERE person_id = ?", who)
        for group in record.groups:
            execute("INSERT INTO memberships SELECT ?, id FROM groups WHERE id = ?", who, group)
        self._keep_only("credentials", "person_id", who, set(record.credentials))
        added = []
        for credential_id, one in record.credentials.items():
            execute(
                _upsert("credentials", ["id", "person_id", "modality", "side", "duress"]),
                *(credential_id, who, one.modality, one.side, one.duress),
            )
            held = self._keep_only("samples", "credential_id", credential_id, set(one.samples))
            for sample_id, content in one.samples.items():
                if sample_id not in held:
                    add_sample(self.database, sample_id, credential_id, content)
                    added.append((one.modality, sample_id, content))
        return added

    def digests(self) -> dict[str, bytes]:
        """Of each person's record, as it was last published or received."""
        return dict(
            self.database.execute("SELECT id, digest FROM people JOIN shared ON person_id = id")
        )

    def note(self, person_id: str, digest: bytes, revision: int) -> None:
        self.database.execute("REPLACE INTO shared VALUES (?, ?, ?)", person_id, revision, digest)

    def revision_of(self, person_id: str) -> int | None:
        """None if there is no such person."""
        rows = self.database.execute(
            "SELECT revision FROM changes JOIN people ON id = person_id WHERE id = ?", person_id
        )
        return rows[0][0] if rows else None

    def unshared(self) -> list[str]:
        """Those who have changed since they were published, and then those who never were."""
        rows = self.database.execute(
            """SELECT id FROM people JOIN changes ON changes.person_id = id
               LEFT JOIN shared ON shared.person_id = id
               WHERE shared.revision IS NOT changes.revision ORDER BY digest IS NULL"""
        )
        return [person_id for (person_id,) in rows]

    def present(self) -> set[str]:
        return {person_id for (person_id,) in self.database.execute("SELECT id FROM people")}

    def tombstones(self) -> frozenset[str]:
        rows = self.database.execute(
            "SELECT person_id FROM changes WHERE person_id NOT IN (SELECT id FROM people)"
        )
        return frozenset(person_id for (person_id,) in rows)

    def _keep_only(self, table: str, column: str, owner: str, wanted: set[str]) -> set[str]:
        rows = self.database.execute(f"SELECT id FROM {table} WHERE {column} = ?", owner)
        held = {one for (one,) in rows}
        for gone in held - wanted:
            self.database.execute(f"DELETE FROM {table} WHERE id = ?", gone)
            self.database.scrub_later()
        return held


def _upsert(table: str, columns: list[str]) -> str:
    changes = ", ".join(f"{column} = excluded.{column}" for column in columns[1:])
    return (
        f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) "
        f"ON CONFLICT ({columns[0]}) DO UPDATE SET {changes}"
    )

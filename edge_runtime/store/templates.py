"""One modality's credentials in a store, with their samples and one model's templates."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple
from uuid import uuid4

import numpy as np

from edge_runtime.domain.modality import Capture, Entry, Sample, Template
from edge_runtime.store.database import Database
from edge_runtime.store.packing import pack, unpack


class Holding(NamedTuple):
    person_id: str
    credential_id: str
    samples: int


def add_sample(database: Database, sample_id: str, credential_id: str, arrays: bytes) -> None:
    database.execute(
        "INSERT INTO samples (id, credential_id, arrays) VALUES (?, ?, ?)",
        *(sample_id, credential_id, arrays),
    )


@dataclass(frozen=True)
class Templates:
    database: Database
    modality: str
    fingerprint: str

    def add_credential(self, person_id: str, side: str | None, duress: bool = False) -> str:
        credential_id = str(uuid4())
        self.database.execute(
            "INSERT INTO credentials VALUES (?, ?, ?, ?, ?)",
            *(credential_id, person_id, self.modality, side, duress),
        )
        return credential_id

    def remove_credential(self, credential_id: str) -> None:
        self.database.execute("DELETE FROM credentials WHERE id = ?", credential_id)

    def holdings(self) -> list[Holding]:
        rows = self.database.execute(
            """SELECT person_id, credentials.id, count(*)
               FROM credentials JOIN samples ON credential_id = credentials.id
               WHERE modality = ? GROUP BY credentials.id""",
            self.modality,
        )
        return [Holding(*row) for row in rows]

    def add(self, credential_id: str, capture: Capture) -> None:
        sample_id = str(uuid4())
        add_sample(self.database, sample_id, credential_id, pack(capture.sample.arrays))
        self.attach(sample_id, capture.template)

    def attach(self, sample_id: str, template: Template) -> None:
        """Give a sample this model's template, unless the sample has been removed."""
        added = self.database.execute(
            """INSERT INTO templates (sample_id, person_id, fingerprint, key)
               SELECT samples.id, person_id, ?, ?
               FROM samples JOIN credentials ON credential_id = credentials.id
               WHERE samples.id = ? ON CONFLICT DO NOTHING RETURNING id""",
            *(self.fingerprint, template.key.tobytes(), sample_id),
        )
        for (template_id,) in added:
            self.database.execute(
                "INSERT INTO details (template_id, arrays) VALUES (?, ?)",
                *(template_id, pack(template.detail)),
            )

    def sample(self, sample_id: str) -> Sample | None:
        rows = self.database.execute(
            """SELECT arrays, side FROM samples JOIN credentials ON credential_id = credentials.id
               WHERE samples.id = ?""",
            sample_id,
        )
        return Sample(unpack(rows[0][0]), rows[0][1]) if rows else None

    def samples_of(self, person_id: str) -> list[Sample]:
        rows = self.database.execute(
            """SELECT arrays, side FROM samples JOIN credentials ON credential_id = credentials.id
               WHERE person_id = ? AND modality = ?""",
            *(person_id, self.modality),
        )
        return [Sample(unpack(arrays), side) for arrays, side in rows]

    def samples_without(self) -> list[str]:
        """The samples that have no template of this model."""
        rows = self.database.execute(
            """SELECT samples.id FROM credentials JOIN samples ON credential_id = credentials.id
               WHERE modality = ? AND NOT EXISTS
                   (SELECT 1 FROM templates WHERE sample_id = samples.id AND fingerprint = ?)""",
            *(self.modality, self.fingerprint),
        )
        return [sample_id for (sample_id,) in rows]

    def discard_inactive(self, batch: int) -> None:
        """Delete the templates of every model that is not in use, a batch at a time."""
        while self.database.execute(
            """DELETE FROM templates WHERE id IN (SELECT id FROM templates
               WHERE fingerprint NOT IN (SELECT fingerprint FROM models) LIMIT ?) RETURNING id""",
            batch,
        ):
            pass

    def ids_of(self, credential_id: str) -> list[int]:
        rows = self.database.execute(
            """SELECT templates.id FROM samples JOIN templates ON sample_id = samples.id
               WHERE credential_id = ? AND fingerprint = ?""",
            *(credential_id, self.fingerprint),
        )
        return [template_id for (template_id,) in rows]

    def credential_of(self, template_id: int) -> str:
        [(credential_id,)] = self.database.execute(
            """SELECT credential_id FROM templates JOIN samples INDEXED BY samples_by_id
               ON samples.id = sample_id WHERE templates.id = ?""",
            template_id,
        )
        return str(credential_id)

    def template(self, template_id: int) -> Template:
        [(key, detail)] = self.database.execute(
            "SELECT key, arrays FROM templates JOIN details ON template_id = id WHERE id = ?",
            template_id,
        )
        return Template(np.frombuffer(key, np.int8), unpack(detail))

    def latest(self, count: int) -> list[Template]:
        rows = self.database.execute(
            "SELECT id FROM templates WHERE fingerprint = ? ORDER BY id DESC LIMIT ?",
            *(self.fingerprint, count),
        )
        return [self.template(template_id) for (template_id,) in rows]

    def changes(self, since: int) -> tuple[int, set[str], Iterator[Entry]]:
        """The latest revision, the people changed after `since`, and their templates now.

        The last are read as they are taken, which must be in the same transaction.
        """
        changed = self.database.execute(
            "SELECT revision, person_id FROM changes WHERE revision > ? ORDER BY revision", since
        )
        if not changed:
            return since, set(), iter(())
        query = "SELECT id, person_id, key FROM templates WHERE fingerprint = ?1"
        if since:
            query += " AND person_id IN (SELECT person_id FROM changes WHERE revision > ?2)"
        rows = self.database.stream(query, self.fingerprint, *[since] * bool(since))
        entries = (Entry(row[0], row[1], np.frombuffer(row[2], np.int8)) for row in rows)
        return changed[-1][0], {person_id for _, person_id in changed}, entries

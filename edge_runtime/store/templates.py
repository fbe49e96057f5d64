"""One modality's credentials in a store, with their samples and one model's templates."""

from dataclasses import dataclass
from uuid import uuid4

import numpy as np

from edge_runtime.domain.errors import BundleError
from edge_runtime.domain.modality import Capture, Entry, Template
from edge_runtime.store.database import Database
from edge_runtime.store.packing import pack, unpack


@dataclass(frozen=True)
class Templates:
    database: Database
    modality: str
    fingerprint: str

    def check_model(self) -> None:
        """Templates of different models cannot be compared: nobody would match, or anybody."""
        rows = self.database.execute(
            "SELECT fingerprint FROM models WHERE modality = ?", self.modality
        )
        if rows and rows[0][0] != self.fingerprint:
            raise BundleError(
                f"{self.database.path} was enrolled with the {self.modality} model {rows[0][0]}, "
                f"not {self.fingerprint}. Use that model, or another home."
            )

    def add_credential(self, person_id: str, side: str | None) -> str:
        self.database.execute(
            "INSERT OR IGNORE INTO models VALUES (?, ?)", self.modality, self.fingerprint
        )
        self.check_model()
        credential_id = str(uuid4())
        self.database.execute(
            "INSERT INTO credentials VALUES (?, ?, ?, ?)",
            credential_id,
            person_id,
            self.modality,
            side,
        )
        return credential_id

    def remove_credential(self, credential_id: str) -> None:
        self.database.execute("DELETE FROM credentials WHERE id = ?", credential_id)

    def add(self, person_id: str, credential_id: str, capture: Capture) -> None:
        execute, sample_id = self.database.execute, str(uuid4())
        execute(
            "INSERT INTO samples VALUES (?, ?, ?)",
            sample_id,
            credential_id,
            pack(capture.sample.arrays),
        )
        execute(
            "INSERT INTO templates (sample_id, person_id, fingerprint, key) VALUES (?, ?, ?, ?)",
            *(sample_id, person_id, self.fingerprint, capture.template.key.tobytes()),
        )
        execute(
            "INSERT INTO details VALUES (last_insert_rowid(), ?)", pack(capture.template.detail)
        )

    def of_credential(self, credential_id: str) -> list[Template]:
        rows = self.database.execute(
            """SELECT templates.id FROM samples JOIN templates ON sample_id = samples.id
               WHERE credential_id = ? AND fingerprint = ?""",
            *(credential_id, self.fingerprint),
        )
        return [self.template(template_id) for (template_id,) in rows]

    def template(self, template_id: int) -> Template:
        [(key, detail)] = self.database.execute(
            "SELECT key, arrays FROM templates JOIN details ON template_id = id WHERE id = ?",
            template_id,
        )
        return Template(np.frombuffer(key, np.int8), unpack(detail))

    def changes(self, since: int) -> tuple[int, set[str], list[Entry]]:
        """The latest revision, the people changed after `since`, and their templates now."""
        changed = self.database.execute(
            "SELECT revision, person_id FROM changes WHERE revision > ? ORDER BY revision", since
        )
        if not changed:
            return since, set(), []
        self.check_model()
        rows = self.database.execute(
            """SELECT id, person_id, key FROM changes JOIN templates USING (person_id)
               WHERE revision > ? AND fingerprint = ?""",
            *(since, self.fingerprint),
        )
        entries = [Entry(row[0], row[1], np.frombuffer(row[2], np.int8)) for row in rows]
        return changed[-1][0], {person_id for _, person_id in changed}, entries

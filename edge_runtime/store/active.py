"""Which model each modality's templates belong to."""

from dataclasses import astuple, dataclass

from edge_runtime.store.database import Database


@dataclass(frozen=True)
class Active:
    modality: str
    fingerprint: str
    name: str | None  # on the home's shelf. A store of format 1 did not record it.
    is_chosen: bool  # by the user; otherwise it follows the shipped model
    declined: str | None = None  # a shipped model that would have shut people out

    def is_of(self, name: str, fingerprint: str) -> bool:
        return self.fingerprint == fingerprint and self.name in (name, None)


def read_active(database: Database, modality: str) -> Active | None:
    rows = database.execute("SELECT * FROM models WHERE modality = ?", modality)
    return Active(*rows[0]) if rows else None


def write_active(database: Database, active: Active) -> None:
    database.execute("REPLACE INTO models VALUES (?, ?, ?, ?, ?)", *astuple(active))

"""The audit log."""

from edge_runtime.store.database import Database


def log(
    database: Database, kind: str, person_id: str | None = None, detail: str | None = None
) -> None:
    database.execute(
        "INSERT INTO events (kind, person_id, detail) VALUES (?, ?, ?)", kind, person_id, detail
    )

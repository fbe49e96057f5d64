"""An encrypted SQLite file: statements and transactions, with errors in the user's words."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlcipher3

from edge_runtime.domain.errors import InputError, StoreBusyError, StoreError

QUOTE = "'"
BULK_CACHE_KB = 64_000
FAILURES = (sqlcipher3.Error, MemoryError)  # the latter is how SQLCipher reports a bad page
DAMAGED = "database disk image is malformed"
RESTORE = "Keep a copy, and: edgeid restore"
READ_ONLY = (
    "The disk may be full, read-only or failing, or the folder another user's. "
    "To save the data, copy the whole folder and its store.key to a sound disk, and use --home."
)
REMEDIES = {
    "file is not a database": f"Either store.key is not its key, or it is damaged. {RESTORE}",
    DAMAGED: f"It is damaged. {RESTORE}",
    "database is locked": "Another process is changing it. Try again.",
    "database or disk is full": "Free some space and try again.",
    "attempt to write a readonly database": READ_ONLY,
    "unable to open database file": READ_ONLY,
    "disk I/O error": READ_ONLY,
}


class Connection:
    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self._connection = sqlcipher3.connect(path, isolation_level=None, check_same_thread=False)
        self.execute("PRAGMA cipher_log_level = NONE")
        self.execute(f"PRAGMA key = '{key.replace(QUOTE, 2 * QUOTE)}'")

    def close(self) -> None:
        self._connection.close()

    def execute(self, statement: str, *parameters: object) -> list[Any]:
        try:
            rows: list[Any] = self._connection.execute(statement, parameters).fetchall()
        except FAILURES as error:
            raise self._explained(error) from error
        except UnicodeEncodeError:
            raise InputError(
                "Some of that text is not UTF-8. Check the terminal's encoding."
            ) from None
        return rows

    def stream(self, statement: str, *parameters: object) -> Iterator[Any]:
        try:
            yield from self._connection.execute(statement, parameters)
        except FAILURES as error:
            raise self._explained(error) from error

    def _explained(self, error: Exception) -> StoreError:
        cause = str(error) or DAMAGED
        kind = StoreBusyError if cause == "database is locked" else StoreError
        return kind(f"{self.path}: {cause}. {REMEDIES.get(cause, '')}".strip())

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """All or nothing, on one snapshot. Inside another transaction, it is part of that one."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        try:
            yield
            self.execute("COMMIT")
        finally:
            self._connection.rollback()

    def wait_at_most(self, milliseconds: int) -> None:
        self.execute(f"PRAGMA busy_timeout = {milliseconds}")

    @contextmanager
    def in_bulk(self) -> Iterator[None]:
        """With a larger cache, or the indexes' pages would be encrypted again for each row."""
        [(usual,)] = self.execute("PRAGMA cache_size")
        self.execute(f"PRAGMA cache_size = {-BULK_CACHE_KB}")
        try:
            yield
        finally:
            self.execute(f"PRAGMA cache_size = {usual}")

    def data_version(self) -> int:
        """It changes when another connection has changed the file."""
        return int(self.execute("PRAGMA data_version")[0][0])

    def version(self) -> int:
        return int(self.execute("PRAGMA main.user_version")[0][0])

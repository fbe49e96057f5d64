"""The encrypted SQLite file: opening, migrating, transactions and erasure."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import sqlcipher3

from edge_runtime.domain.errors import StoreError
from edge_runtime.store.key import create_key, read_key
from edge_runtime.store.schema import MIGRATIONS

STORE_FILE = "store.db"
KEY_FILE = "store.key"
PATIENCE_MS = 30_000  # for another process's transaction

REMEDIES = {
    "file is not a database": f"{KEY_FILE} is not this store's key, or the store is damaged.",
    "database is locked": "Another process is changing it. Try again.",
    "database or disk is full": "Free some space and try again.",
    "attempt to write a readonly database": "Check the folder's owner and the disk.",
}


class Database:
    def __init__(self, home: Path, *, create: bool) -> None:
        self.path = home / STORE_FILE
        try:
            if not self.path.exists():
                if not create:
                    raise StoreError(
                        f"There is no store in {home}. Enrol someone first, or choose another home."
                    )
                home.mkdir(mode=0o700, parents=True, exist_ok=True)
                create_key(home / KEY_FILE)
                self.path.touch(0o600)
            key = read_key(home / KEY_FILE)
            self._connection = sqlcipher3.connect(
                self.path, isolation_level=None, check_same_thread=False
            )
        except (OSError, sqlcipher3.Error) as error:
            raise StoreError(f"The store in {home} cannot be opened: {error}.") from error
        try:
            self._configure(key)
            self._migrate()
            self._finish_erasures()
        except StoreError:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def execute(self, statement: str, *parameters: object) -> list[Any]:
        try:
            rows: list[Any] = self._connection.execute(statement, parameters).fetchall()
        except sqlcipher3.Error as error:
            raise StoreError(
                f"{self.path}: {error}. {REMEDIES.get(str(error), '')}".strip()
            ) from error
        return rows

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

    @contextmanager
    def erasure(self) -> Iterator[None]:
        """A transaction whose deleted rows leave no trace in the files."""
        with self.transaction():
            yield
            self.execute("INSERT INTO unscrubbed DEFAULT VALUES")
        try:
            self._scrub()
        except StoreError as error:
            raise StoreError(
                f"The change is made, but traces of the deleted data remain for now. {error} "
                "The next edgeid command will finish the erasure."
            ) from error

    def _scrub(self) -> None:
        # secure_delete zeroes a row where it is, but SQLite can leave copies where a row used to
        # be. Only rewriting the file removes those, and then the log holds the old pages.
        [(latest,)] = self.execute("SELECT max(id) FROM unscrubbed")
        if latest is not None:
            self.execute("VACUUM")
            self.execute("DELETE FROM unscrubbed WHERE id <= ?", latest)
        [(is_blocked, _, _)] = self.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if is_blocked:
            raise StoreError(f"Another process is holding {self.path} open for reading.")

    def _finish_erasures(self) -> None:
        """Those that were cut short, unless that would mean waiting."""
        self.execute("PRAGMA busy_timeout = 0")
        with suppress(StoreError):
            self._scrub()
        self.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")

    def _configure(self, key: str) -> None:
        self.execute("PRAGMA cipher_log_level = NONE")
        self.execute(f"PRAGMA key = \"x'{key}'\"")
        self.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        self.execute("PRAGMA synchronous = FULL")  # or a power cut could undo a removal
        self.execute("PRAGMA secure_delete = ON")
        self.execute("PRAGMA foreign_keys = ON")
        self.execute("PRAGMA temp_store = FILE")  # VACUUM's encrypted copy may not fit in memory
        self.execute("PRAGMA journal_mode = WAL")

    def _migrate(self) -> None:
        if self._version() == len(MIGRATIONS):
            return
        with self.transaction():
            version = self._version()
            if version > len(MIGRATIONS):
                raise StoreError(f"{self.path} was written by a newer edgeid. Upgrade to open it.")
            for migration in MIGRATIONS[version:]:
                for statement in migration:
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _version(self) -> int:
        return int(self.execute("PRAGMA user_version")[0][0])

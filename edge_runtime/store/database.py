"""The encrypted SQLite file: opening, migrating, transactions and erasure."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import sqlcipher3

from edge_runtime.domain.disk import hand_over, make_private_folder
from edge_runtime.domain.errors import StoreBusyError, StoreError
from edge_runtime.domain.home import key_file
from edge_runtime.store.key import create_key, read_key
from edge_runtime.store.schema import MIGRATIONS, REWRITTEN

STORE_FILE = "store.db"
QUOTE = "'"
PATIENCE_MS = 30_000  # for another process's transaction

FAILURES = (sqlcipher3.Error, MemoryError)  # the latter is how SQLCipher reports a bad page
DAMAGED = "database disk image is malformed"
RESTORE = "Keep a copy, and: edgeid restore"
READ_ONLY = (
    "The disk may be read-only or failing, or the folder another user's. "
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
    """An encrypted file, whose errors are put in the user's words."""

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

    def cache_at_most(self, megabytes: int) -> None:
        self.execute(f"PRAGMA cache_size = {-1000 * megabytes}")

    def data_version(self) -> int:
        """It changes when another connection has changed the file."""
        return int(self.execute("PRAGMA data_version")[0][0])

    def version(self) -> int:
        return int(self.execute("PRAGMA main.user_version")[0][0])


class Database(Connection):
    def __init__(self, home: Path, *, create: bool, path: Path | None = None) -> None:
        path, self._home, self._scrubbers = path or home / STORE_FILE, home, 0
        try:
            if not path.exists():
                if not create:
                    raise StoreError(
                        f"There is no store in {home}. Enrol someone first, or choose another home."
                    )
                make_private_folder(home)
                create_key(key_file(home))
                path.touch(0o600)
                hand_over(path, home)
            super().__init__(path, raw_key(home))
        except (OSError, sqlcipher3.Error) as error:
            advice = " Try it with sudo." * isinstance(error, PermissionError)
            raise StoreError(f"The store in {home} cannot be opened: {error}.{advice}") from error
        try:
            self._configure()
            self._migrate()
            self._finish_erasures()
        except StoreError:
            self.close()
            raise

    def __reduce__(self) -> tuple[object, ...]:
        """Another process opens the store for itself."""
        return partial(Database, create=False, path=self.path), (self._home,)

    def is_alone(self) -> bool:
        """Has no other connection the store open? Only then can it leave WAL mode."""
        self.wait_at_most(0)
        try:
            return self.execute("PRAGMA journal_mode = DELETE") == [("delete",)]
        except StoreBusyError:
            return False

    @contextmanager
    def erasure(self) -> Iterator[None]:
        """A transaction whose deleted rows leave no trace in the files."""
        with self.scrubbed(), self.transaction():
            yield
            self.scrub_later()

    @contextmanager
    def scrubbed(self) -> Iterator[None]:
        """The erasures inside this are finished together, at its end."""
        self._scrubbers += 1
        try:
            yield
        finally:
            self._scrubbers -= 1
        try:
            if not self._scrubbers:
                self.scrub(PATIENCE_MS / 1000)
        except StoreError as error:
            raise StoreError(
                f"The change is made, but traces of the deleted data remain for now. {error} "
                "The next edgeid command will finish the erasure."
            ) from error

    def scrub_later(self) -> None:
        self.execute("INSERT INTO unscrubbed DEFAULT VALUES")

    def scrub(self, patience: float) -> None:
        [(latest,)] = self.execute("SELECT max(id) FROM unscrubbed")
        if latest is None:
            return
        with self._reshaping():
            for table in REWRITTEN:
                self.execute(f"CREATE TABLE spare AS SELECT * FROM {table}")
                self.execute(f"DELETE FROM {table}")
                self.execute(f"INSERT INTO {table} SELECT * FROM spare")
                self.execute("DROP TABLE spare")
        deadline = time.monotonic() + patience
        # The log holds the old pages. SQLite waits for readers and writers, but not for another
        # checkpoint.
        while self.execute("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            if time.monotonic() >= deadline:
                raise StoreError(f"Another process is holding {self.path} open for reading.")
            time.sleep(0.02)
        self.execute("DELETE FROM unscrubbed WHERE id <= ?", latest)

    @contextmanager
    def _reshaping(self) -> Iterator[None]:
        """A transaction in which emptying a table takes nothing else with it."""
        self.execute("PRAGMA foreign_keys = OFF")
        try:
            if self.execute("PRAGMA foreign_keys") != [(0,)]:
                raise StoreError(f"{self.path} cannot be rewritten in the middle of a change.")
            with self.transaction():
                yield
        finally:
            self.execute("PRAGMA foreign_keys = ON")

    def _finish_erasures(self) -> None:
        """Those that were cut short, unless that would mean waiting."""
        self.wait_at_most(0)
        with suppress(StoreError):
            self.scrub(0)
        self.wait_at_most(PATIENCE_MS)

    def _configure(self) -> None:
        self.wait_at_most(PATIENCE_MS)
        self.execute("PRAGMA synchronous = FULL")  # or a power cut could undo a removal
        self.execute("PRAGMA secure_delete = ON")
        self.execute("PRAGMA foreign_keys = ON")
        self.execute("PRAGMA temp_store = FILE")  # a rewrite's journal may not fit in memory
        self.execute("PRAGMA journal_mode = WAL")

    def _migrate(self) -> None:
        if self.version() == len(MIGRATIONS):
            return
        with self._reshaping():
            version = self.version()
            if version > len(MIGRATIONS):
                raise StoreError(f"{self.path} was written by a newer edgeid. Upgrade to open it.")
            for migration in MIGRATIONS[version:]:
                for statement in migration:
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def raw_key(home: Path) -> str:
    """In the form that tells SQLCipher not to stretch it."""
    return f"x'{read_key(key_file(home))}'"

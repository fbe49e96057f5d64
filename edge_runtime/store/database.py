"""A home's store: opening, migrating and erasure."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain
from pathlib import Path

import sqlcipher3

from edge_runtime.domain.disk import creating, make_private_folder, sweep
from edge_runtime.domain.errors import StoreBusyError, StoreError
from edge_runtime.domain.home import key_file
from edge_runtime.store.connection import RESTORE, Connection
from edge_runtime.store.key import create_key, read_key
from edge_runtime.store.schema import MIGRATIONS, REWRITTEN

STORE_FILE = "store.db"
PATIENCE_MS = 30_000  # for another process's transaction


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
                with creating(path) as draft, closing(Connection(draft, raw_key(home))) as blank:
                    blank.execute("PRAGMA journal_mode = WAL")
            if not path.stat().st_size:  # SQLite would take it for a new store
                raise StoreError(f"{path} is empty. It is damaged. {RESTORE}")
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
        except (StoreError, KeyboardInterrupt) as error:
            raise StoreError(
                "The change is made, but traces of the deleted data remain until the next edgeid "
                f"command. {error}".strip()
            ) from error

    def scrub_later(self) -> None:
        self.execute("INSERT INTO unscrubbed DEFAULT VALUES")

    def scrub(self, patience: float) -> None:
        [(latest,)] = self.execute("SELECT max(id) FROM unscrubbed")
        if latest is None:
            return
        sweep([self._home, *self._home.glob("*/")])
        with self.in_bulk(), self._reshaping():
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
            try:
                for statement in chain(*MIGRATIONS[version:]):
                    self.execute(statement)
            except StoreError as error:
                need = "Upgrading the store takes free space of three times its size."
                raise StoreError(f"{error} {need}") from error
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def raw_key(home: Path) -> str:
    """In the form that tells SQLCipher not to stretch it."""
    return f"x'{read_key(key_file(home))}'"

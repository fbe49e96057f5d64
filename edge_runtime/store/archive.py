"""A backup's file: a SQLCipher copy of the store under a passphrase, with other files as rows."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

import sqlcipher3

from edge_runtime.domain.errors import BackupError, StoreError
from edge_runtime.store.connection import Connection
from edge_runtime.store.schema import MIGRATIONS

FORMAT = 1
PART_BYTES = 1 << 20


def write_archive(
    store: Connection, path: Path, passphrase: str, made: str, files: Iterable[tuple[str, bytes]]
) -> None:
    copy_into(store, path, _normal(passphrase))
    archive = Archive(path, passphrase)
    try:
        with archive.transaction():
            archive.execute("CREATE TABLE backup (format INTEGER, made TEXT)")
            archive.execute("INSERT INTO backup VALUES (?, ?)", FORMAT, made)
            archive.execute("CREATE TABLE files (name TEXT, content BLOB)")
            for name, content in files:
                for start in range(0, len(content) or 1, PART_BYTES):
                    part = content[start : start + PART_BYTES]
                    archive.execute("INSERT INTO files VALUES (?, ?)", name, part)
    finally:
        archive.close()


def copy_into(source: Connection, path: Path, key: str) -> None:
    """Every table, from one snapshot, while others go on reading and writing."""
    path.touch(0o600)
    source.execute("ATTACH ? AS copy KEY ?", os.fsencode(path), key)
    try:
        source.execute("PRAGMA copy.journal_mode = OFF")
        with source.transaction(write=False):
            source.execute(f"PRAGMA copy.user_version = {source.version()}")
            source.execute("SELECT sqlcipher_export('copy')")
    except StoreError as error:
        if "disk is full" not in str(error):
            raise
        raise StoreError(
            f"There is no room for a copy of {source.path}. Free some space."
        ) from error
    finally:
        source.execute("DETACH copy")


class Archive(Connection):
    def __init__(self, path: Path, passphrase: str) -> None:
        if not path.is_file():
            raise BackupError(f"{path}: No such file.")
        try:
            super().__init__(path, _normal(passphrase))
        except sqlcipher3.Error as error:
            raise BackupError(f"{path} cannot be opened: {error}.") from error

    def check(self) -> str:
        """Authenticate every page. Gives the time when the backup was made."""
        try:
            [(pages,)], [(size,)] = map(self.execute, ("PRAGMA page_count", "PRAGMA page_size"))
            is_whole = pages * int(size) == self.path.stat().st_size
            is_whole = is_whole and not self.execute("PRAGMA cipher_integrity_check")
            [(version, made)] = self.execute("SELECT CAST(format AS INT), made FROM backup")
        except (StoreError, ValueError):
            is_whole = False
        if not is_whole:
            raise BackupError(
                f"The passphrase is wrong, or {self.path} is cut off, damaged or no backup."
            )
        if (version or 0) > FORMAT or self.version() > len(MIGRATIONS):
            raise BackupError(f"{self.path} was made by a newer edgeid. Upgrade to restore it.")
        return str(made)

    def files(self) -> Iterator[tuple[str, bytes]]:
        for (name,) in self.execute("SELECT DISTINCT name FROM files WHERE typeof(name) = 'text'"):
            parts = self.execute(
                "SELECT CAST(content AS BLOB) FROM files WHERE name = ? ORDER BY rowid", name
            )
            yield name, b"".join(part or b"" for (part,) in parts)


def _normal(passphrase: str) -> str:
    """Keyboards differ in how they compose accents."""
    return unicodedata.normalize("NFC", passphrase)

"""The store's key: 32 random bytes as hexadecimal, in a file that only its owner can read."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from edge_runtime.domain.disk import flush, hand_over
from edge_runtime.domain.errors import StoreError


def create_key(path: Path) -> None:
    """The file appears whole or not at all, and one that exists is never replaced."""
    with NamedTemporaryFile("w", dir=path.parent) as draft:  # made with mode 0600
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        hand_over(Path(draft.name), path.parent)
        with suppress(FileExistsError):
            os.link(draft.name, path)
    flush(path.parent)


def read_key(path: Path) -> str:
    try:
        key = path.read_text("latin-1").strip()
    except FileNotFoundError as error:
        raise StoreError(
            f"{path} is missing, and the store needs it. Put it back, or: edgeid restore"
        ) from error
    if not re.fullmatch("[0-9a-fA-F]{64}", key):
        raise StoreError(f"{path} is damaged. Put back a copy of the key.")
    return key

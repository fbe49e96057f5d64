"""The store's key: 32 random bytes as hexadecimal, in a file that only its owner can read."""

import re
import secrets
from pathlib import Path

from edge_runtime.domain.disk import creating
from edge_runtime.domain.errors import StoreError


def create_key(path: Path) -> None:
    with creating(path) as draft:
        draft.write_text(secrets.token_hex(32) + "\n")


def read_key(path: Path) -> str:
    try:
        key = path.read_text("latin-1").strip()
    except FileNotFoundError as error:
        raise StoreError(
            f"{path} is missing, and the store needs it. Put it back, or: edgeid restore"
        ) from error
    if not re.fullmatch("[0-9a-fA-F]{64}", key):
        raise StoreError(f"{path} is damaged. Put back a copy, or: edgeid restore")
    return key

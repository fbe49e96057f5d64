"""Who is making a change, for the audit log."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

acting_as: ContextVar[str | None] = ContextVar("acting_as", default=None)  # the console sets it


def author() -> str:
    try:
        return acting_as.get() or os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"


@contextmanager
def acting(name: str) -> Iterator[None]:
    before = acting_as.set(name)
    try:
        yield
    finally:
        acting_as.reset(before)

"""Who is making a change, for the audit log."""

import getpass
import os
from contextvars import ContextVar

acting_as: ContextVar[str | None] = ContextVar("acting_as", default=None)  # the console sets it


def author() -> str:
    try:
        return acting_as.get() or os.environ.get("SUDO_USER") or getpass.getuser()
    except (KeyError, OSError):
        return f"user {os.getuid()}"

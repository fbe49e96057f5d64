"""Keep out of the door's way."""

import os
from contextlib import suppress


def give_way(niceness: int = 19) -> None:
    """Let this process have the processor only when the door does not want it."""
    with suppress(OSError):  # a sandbox may forbid it
        os.nice(niceness)

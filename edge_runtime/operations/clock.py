"""Set the clock by hand, or vouch for it."""

import shutil
import subprocess
import time
from datetime import datetime

from edge_runtime.domain.clock import EARLIEST, Clock, stamp
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.events import Kind
from edge_runtime.store.database import Database
from edge_runtime.store.events import log


def set_clock(database: Database, clock: Clock, moment: datetime | None) -> None:
    """With no moment, the clock is right as it is."""
    before = clock.now()
    if (moment or before) < EARLIEST:
        raise InputError(f"{moment or before:%Y} is in the past. Give the time with --set.")
    if moment:
        try:
            time.clock_settime(time.CLOCK_REALTIME, moment.timestamp())
        except PermissionError as error:
            raise InputError("Setting the clock takes sudo.") from error
        if shutil.which("hwclock"):  # it fails, harmlessly, where there is no battery clock
            subprocess.run(["hwclock", "--systohc", "--utc"], capture_output=True, check=False)
    clock.vouch()
    log(database, Kind.CLOCK_SET, f"from {stamp(before)}" if moment else "confirmed")

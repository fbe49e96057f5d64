"""Can the time of day be trusted? A Pi with no battery wakes at the time when it last stopped."""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from edge_runtime.domain.disk import write_private

VOUCHER_FILE = "clock"
EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)
AGREEMENT = 120  # seconds


@dataclass(frozen=True)
class Clock:
    home: Path
    root: Path = Path("/")

    def now(self) -> datetime:
        return datetime.now(UTC)

    def trusted_by(self) -> str | None:
        if self.now() < EARLIEST:
            return None
        if (self.root / "run/systemd/timesync/synchronized").exists():
            return "the network"
        for battery_clock in self.root.glob("sys/class/rtc/rtc*/since_epoch"):
            with suppress(OSError, ValueError):  # one that has lost its power cannot be read
                if abs(int(battery_clock.read_text()) - self.now().timestamp()) < AGREEMENT:
                    return "the battery clock"
        with suppress(OSError, ValueError):
            boot, offset = (self.home / VOUCHER_FILE).read_text().split()
            if boot == self._boot() and abs(float(offset) - self._offset()) < AGREEMENT:
                return "an operator, until the next restart"
        return None

    def vouch(self) -> None:
        """An operator says that the clock is right. That holds until it jumps, or power is lost."""
        write_private(self.home / VOUCHER_FILE, f"{self._boot()} {self._offset()}\n".encode())

    def _boot(self) -> str:
        return (self.root / "proc/sys/kernel/random/boot_id").read_text().strip()

    def _offset(self) -> float:
        return self.now().timestamp() - time.clock_gettime(time.CLOCK_BOOTTIME)


def stamp(moment: datetime) -> str:
    """As the store writes times. They sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

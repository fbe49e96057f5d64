"""Where a terminal's events and faults go: the audit log, MQTT, and its own error output."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import RLock

from edge_runtime.domain.events import Event, Kind
from edge_runtime.door.messages import DoorState, Orders
from edge_runtime.service.journal import Journal


class Records:
    def __init__(self, orders: Orders, stored: Callable[[Event], object]) -> None:
        self.faults: dict[str, str] = {}  # by the part that has failed
        self.door = DoorState()
        self.counts: Counter[str] = Counter()  # of events since the start, by kind
        self._is_loud, self._lock = orders.perseveres, RLock()
        self._publisher = None
        settings, trouble = orders.settings, partial(self.fault, "log")
        self._journal = Journal(
            Path(orders.home), settings.retention, stored, trouble, purges=orders.is_live
        )
        self._journal.start()
        if settings.mqtt and orders.drives_outputs:
            from edge_runtime.service.mqtt import Publisher

            try:
                self._publisher = Publisher(settings.mqtt, partial(self.fault, "mqtt"))
            except (OSError, ValueError) as error:
                self.fault("mqtt", f"check ca_file and host: {error}.")

    def add(self, event: Event, name: str | None = None) -> None:
        self._journal.add(event)
        self.counts[str(event.kind)] += 1
        if self._publisher:
            self._publisher.publish(event, name)

    def fault(self, part: str, problem: str | None) -> None:
        """None says that the part works. Only a change between the two is recorded."""
        with self._lock:
            had_failed = self.faults.pop(part, None) is not None
            if problem:
                self.faults[part] = problem
            if had_failed != bool(problem):
                told = f"{part}: {problem}" if problem else part
                self.add(Event(Kind.FAULT if problem else Kind.RECOVERED, told))
                if self._is_loud:
                    print("Fault in" if problem else "Recovered:", told, file=sys.stderr)
                self.show(self.door)

    def show(self, door: DoorState) -> None:
        self.door = door
        if self._publisher:
            is_faulty = bool(self.faults or door.osdp_problem)
            self._publisher.show(
                door=door.is_open, lock=door.is_unlocked, alarm=bool(door.alarms), fault=is_faulty
            )

    def close(self) -> None:
        self._journal.close()
        if self._publisher:
            self._publisher.close()

"""The door process's loop: read the switches, obey fresh grants, drive the outputs."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from queue import SimpleQueue

from edge_runtime.access.door import NEVER, Door
from edge_runtime.domain.errors import ServiceError
from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.home import site_marker
from edge_runtime.domain.settings import DoorSettings
from edge_runtime.door import systemd
from edge_runtime.door.child import Child
from edge_runtime.door.console import console, listen
from edge_runtime.door.messages import (
    Beat,
    DoorState,
    Duress,
    Grant,
    Orders,
    Refuse,
    Signal,
    ToDoor,
)
from edge_runtime.door.spawn import Helper, spawn
from edge_runtime.door.wiring import Wiring

SYNC = "edge_runtime.sync.process"
TICK_SECONDS = 0.02
WATCHDOG_EVERY = 0.5
BEAT_LASTS = 3.0  # seconds: after that, the lights show a fault
REFUSAL_LASTS = 1.5
DURESS_LASTS = 10.0


class Keeper:
    def __init__(self, orders: Orders, stack: ExitStack) -> None:
        """`stack` undoes it all: first the relay, then the rest."""
        settings = orders.settings
        wired = settings.door if orders.drives_outputs or settings.door.simulated_pins else None
        self._wiring = Wiring(wired or DoorSettings())
        stack.callback(self._wiring.close)
        self._door = Door(settings.door, self._wiring.sense(), time.monotonic())
        self._has_door = bool(wired and settings.has_door)
        self._undelivered: SimpleQueue[str] = SimpleQueue()
        self._panel = None
        if settings.osdp and orders.drives_outputs:
            from edge_runtime.hardware.panel import Panel

            self._panel = Panel(settings.osdp, self._undelivered.put)
            stack.callback(self._panel.close)
        self._child = Child(orders)
        self._helpers: list[Helper] = []
        if orders.is_live:
            is_in_site = site_marker(Path(orders.home)).exists
            self._helpers.append(Helper(lambda: spawn(SYNC, orders), is_in_site))
        if orders.is_live and settings.console.enabled:
            try:
                self._helpers.append(console(orders, stack.enter_context(listen(settings.console))))
            except ServiceError as error:
                self.tell(Event(Kind.FAULT, f"console: {error}"))
                print(error, file=sys.stderr)
        for helper in self._helpers:
            stack.callback(helper.close)
        stack.callback(self._stop)
        self._is_out_of_touch = False
        self._beat, self._is_live = Signal.IDLE, orders.is_live
        self._beat_until = self._refused_until = self._duress_until = NEVER

    def run(self, is_interrupted: Callable[[], bool]) -> int | None:
        """The exit status, if the recognition process has finished its work."""
        fed, is_ready = NEVER, False
        if self._is_live:
            self._child.tell(Event(Kind.STARTED))
        while not is_interrupted() and self._child.status is None:
            for message in self._child.exchange(self._state(), TICK_SECONDS):
                self._obey(message, time.monotonic())
            now = time.monotonic()
            self._tick(now)
            for helper in self._helpers:
                helper.tend(now)
            if self._child.has_reported and not is_ready:
                is_ready = True
                systemd.notify("READY=1")
            if now - fed >= WATCHDOG_EVERY and self._child.is_accounted_for(now):
                fed = now
                systemd.notify("WATCHDOG=1")
        return self._child.status

    def tell(self, event: Event) -> None:
        self._child.tell(event)

    def _obey(self, message: ToDoor, now: float) -> None:
        match message:
            case Beat(signal):
                self._beat, self._beat_until = signal, now + BEAT_LASTS
                self._is_out_of_touch = message.is_out_of_touch
            case Refuse():
                self._refused_until = now + REFUSAL_LASTS
            case Duress():
                self._duress_until = now + DURESS_LASTS
            case Grant() if now > message.expires:
                self.tell(Event(Kind.FAULT, "a grant came too late to obey", message.person_id))
            case Grant() if self._has_door:
                self.tell(self._door.release(message.reason, now, message.person_id))
                if self._panel and message.person_id:
                    self._panel.send(message.card)

    def _tick(self, now: float) -> None:
        door = self._door
        events = door.step(self._wiring.sense(), now)
        is_alarmed = bool(door.alarm or door.inputs.tamper)
        if door.is_unlocked:
            signal = Signal.GRANTED
        elif now < self._refused_until:
            signal = Signal.REFUSED
        elif is_alarmed:
            signal = Signal.ALARM
        else:
            signal = self._beat if now < self._beat_until else Signal.FAULT
        alarm = is_alarmed or self._is_out_of_touch or now < self._duress_until
        self._wiring.drive(relay=door.is_unlocked, alarm=alarm, signal=signal, now=now)
        for event in events:
            self.tell(event)
        while not self._undelivered.empty():
            self.tell(Event(Kind.FAULT, f"OSDP: {self._undelivered.get()}"))

    def _state(self) -> DoorState:
        door, inputs = self._door, self._door.inputs
        raised = {
            Kind.TAMPER: inputs.tamper,
            Kind.FIRE: inputs.fire,
            Kind.OUT_OF_TOUCH: self._is_out_of_touch,
        }
        alarms = filter(None, [door.alarm, *filter(raised.get, raised)])
        problem = self._panel.problem if self._panel else None
        return DoorState(door.is_unlocked, inputs.is_open, tuple(map(str, alarms)), problem)

    def _stop(self) -> None:
        self._wiring.drive(relay=False, alarm=False, signal=Signal.IDLE, now=time.monotonic())
        if self._door.is_unlocked:
            self.tell(Event(Kind.LOCKED))
        if self._is_live:
            self.tell(Event(Kind.STOPPED))
        self._child.stop(DoorState())

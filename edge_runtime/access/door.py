"""The door's state machine: when the lock is released, and what is cause for alarm."""

from collections.abc import Iterator
from dataclasses import dataclass

from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.settings import DoorSettings

GRACE_SECONDS = 1.0  # a door that opens just as it locks, or that bounces shut, was not forced
NEVER = -float("inf")


@dataclass(frozen=True)
class Inputs:
    exit_pressed: bool = False
    is_open: bool = False
    tamper: bool = False
    fire: bool = False


class Door:
    """`now` is always in seconds on a steady clock."""

    def __init__(self, settings: DoorSettings, inputs: Inputs, now: float) -> None:
        self._settings = settings
        # A button that is down at the start is stuck or miswired, and an open door was not forced.
        self.inputs = Inputs(inputs.exit_pressed, inputs.is_open)
        self.is_unlocked = False
        self.alarm: Kind | None = None  # forced or held open, until the door closes
        self._opened = now
        self._unlocked_until = self._excused_until = NEVER

    def release(self, reason: str, now: float, person_id: str | None = None) -> Event:
        self._unlocked_until, self.is_unlocked = now + self._settings.unlock_seconds, True
        return Event(Kind.UNLOCKED, reason, person_id)

    def step(self, inputs: Inputs, now: float) -> list[Event]:
        before, self.inputs = self.inputs, inputs
        events = []
        if inputs.exit_pressed and not before.exit_pressed:
            events.append(self.release("exit button", now))
        if inputs.fire != before.fire:
            events.append(Event(Kind.FIRE if inputs.fire else Kind.FIRE_ENDED))
        if inputs.fire and not self.is_unlocked:
            self.is_unlocked = True
            events.append(Event(Kind.UNLOCKED, "fire"))
        if inputs.tamper != before.tamper:
            events.append(Event(Kind.TAMPER if inputs.tamper else Kind.TAMPER_ENDED))
        events += self._watch(before.is_open, now)
        if self.is_unlocked and not inputs.fire and now >= self._unlocked_until:
            self.is_unlocked, self._excused_until = False, now + GRACE_SECONDS
            events.append(Event(Kind.LOCKED))
        return events

    def _watch(self, was_open: bool, now: float) -> Iterator[Event]:
        is_open = self.inputs.is_open
        is_overdue = now - self._opened >= self._settings.held_open_seconds
        if is_open and not was_open:
            self._opened = now
            self.alarm = None if self.is_unlocked or now < self._excused_until else Kind.FORCED
            yield Event(self.alarm or Kind.OPENED)
        elif was_open and not is_open:
            self._excused_until = NEVER if self.alarm is Kind.FORCED else now + GRACE_SECONDS
            self.alarm, self._unlocked_until = None, NEVER
            yield Event(Kind.CLOSED)
        elif is_open and is_overdue and not (self.alarm or self.inputs.fire):
            self.alarm = Kind.HELD_OPEN
            yield Event(Kind.HELD_OPEN)

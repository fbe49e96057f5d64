"""The door's switches, relay, lights and buzzer."""

from collections import deque

from edge_runtime.access.door import Inputs
from edge_runtime.domain.settings import DoorSettings
from edge_runtime.door.messages import Signal
from edge_runtime.hardware.pins import Pins

SWITCHES = ("exit", "contact", "tamper", "fire")
STEADY_READINGS = 3  # contacts bounce, and long wires pick up the lock's own switching
STEPS_PER_SECOND = 8

# Each step is on or off. A pattern repeats, unless it ends in a full stop.
PATTERNS: dict[Signal, dict[str, str]] = {
    Signal.IDLE: {},
    Signal.READING: {"amber": "1"},
    Signal.CLOSER: {"amber": "11110000"},
    Signal.FARTHER: {"amber": "10"},
    Signal.ADJUST: {"amber": "10100000"},
    Signal.WAITING: {"green": "1100", "buzzer": "101."},
    Signal.ENROLLING: {"green": "11110000", "amber": "00001111", "buzzer": "10101."},
    Signal.PAUSED: {"red": "11110000"},
    Signal.FAULT: {"red": "1000000000000000"},
    Signal.GRANTED: {"green": "1", "buzzer": "1."},
    Signal.REFUSED: {"red": "1", "buzzer": "1111."},
    Signal.ALARM: {"red": "10", "buzzer": "1100"},
}


class Wiring:
    def __init__(self, settings: DoorSettings) -> None:
        wired = settings.pins
        self._pins = pins = Pins(settings.simulated_pins) if wired else None
        self._outputs, self._switches = {}, {}
        for role, pin in wired.items():  # the relay is the first
            assert pins
            if role in SWITCHES:
                self._switches[role] = pins.switch(pin)
            else:
                active = settings.relay_active if role == "relay" else None
                self._outputs[role] = pins.output(pin, active or "high")
        self._driven = dict.fromkeys(self._outputs, False)
        self._is_closed = {role: switch.is_active for role, switch in self._switches.items()}
        self._readings = {role: deque[bool](maxlen=STEADY_READINGS) for role in self._switches}
        self._signal, self._since = Signal.IDLE, 0.0

    def sense(self) -> Inputs:
        """A cut wire reads as an open door or a tampered case, and never as a reason to unlock."""
        for role, switch in self._switches.items():
            readings = self._readings[role]
            readings.append(switch.is_active)
            if readings.count(readings[0]) == STEADY_READINGS:
                self._is_closed[role] = readings[0]
        is_closed = self._is_closed.get
        return Inputs(
            exit_pressed=is_closed("exit", False),
            is_open=not is_closed("contact", True),
            tamper=not is_closed("tamper", True),
            fire=is_closed("fire", False),
        )

    def drive(self, *, relay: bool, alarm: bool, signal: Signal, now: float) -> None:
        if signal is not self._signal:
            self._signal, self._since = signal, now
        step = int((now - self._since) * STEPS_PER_SECOND)
        levels = {role: _is_on(pattern, step) for role, pattern in PATTERNS[signal].items()}
        self._set(levels | {"relay": relay, "alarm": alarm})

    def close(self) -> None:
        self._set({})
        if self._pins:
            self._pins.close()

    def _set(self, levels: dict[str, bool]) -> None:
        for role, output in self._outputs.items():
            if (level := levels.get(role, False)) != self._driven[role]:
                output.value = self._driven[role] = level


def _is_on(pattern: str, step: int) -> bool:
    place = min(step, len(pattern) - 1) if pattern.endswith(".") else step % len(pattern)
    return pattern[place] == "1"

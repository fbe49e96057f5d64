"""What a camera and a recording have in common: frames go in, and decisions come out."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from socket import socket
from threading import Event as Flag
from threading import Thread

from edge_runtime.access.checkpoint import Decision
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.results import Hint, Outcome, Result
from edge_runtime.door import messages
from edge_runtime.door.messages import Beat, DoorState, Happened, Orders, Signal, Stored, ToDoor
from edge_runtime.recognizer import Recognizer
from edge_runtime.service.desk import Desk
from edge_runtime.service.records import Records
from edge_runtime.terminal.eyes import AnyLoop, Eyes
from edge_runtime.terminal.loop import Loop
from edge_runtime.terminal.set_loop import SetLoop
from edge_runtime.terminal.sight import Meter, unmetered

BEAT_EVERY = 0.5  # seconds
SETTLING_SECONDS = 0.1  # for the door to tell what came of a recording's last decision
HINTS = {
    Hint.TOO_FAR: Signal.CLOSER,
    Hint.TOO_DARK: Signal.CLOSER,
    Hint.TOO_CLOSE: Signal.FARTHER,
    Hint.TOO_BRIGHT: Signal.FARTHER,
}

Show = Callable[[Result, Decision | None], object]


class Station:
    def __init__(self, orders: Orders, link: socket, show: Show) -> None:
        self.orders, self.home, self._link, self._show = orders, Path(orders.home), link, show
        self.is_stopping = Flag()
        self._from_door: set[str | None] = set()
        self.records = Records(orders, self._stored)
        settings = orders.settings
        self.desk = (
            Desk(self.home, settings, self.records, self._send) if settings.has_door else None
        )
        self._last_beat = Signal.IDLE, -BEAT_EVERY
        Thread(target=self._listen, name="door", daemon=True).start()

    def open_eyes(
        self, stack: ExitStack, meter: Callable[[int], Meter] = lambda _: unmetered
    ) -> Eyes:
        """With every model loaded and its gallery read. `stack` closes them."""
        orders, loops = self.orders, list[AnyLoop]()
        for place, model in enumerate(orders.models):
            recognizer = Recognizer.load(self.home, orders.settings, model, orders.cropped)
            registry = stack.enter_context(recognizer).registry()
            registry.refresh()
            is_set = registry.pipeline.sets
            loops.append(SetLoop(registry) if is_set else Loop(registry, meter=meter(place)))
        return Eyes(loops)

    def play(self, eyes: Eyes, frames: Iterable[Frame | InputError]) -> int:
        """Gives the exit status. A recording that drives outputs is played at its own pace."""
        status, began, now = 0, time.monotonic(), 0.0
        for frame in frames:
            if isinstance(frame, InputError):
                self._show(Result(self.orders.source, Outcome.ERROR, error=str(frame)), None)
                status = 2
                continue
            now = frame.start
            if self.is_stopping.wait(self.orders.drives_outputs * (began + now - time.monotonic())):
                return status
            self.answer(eyes.feed(frame), now, time.monotonic())
            self.beat(eyes.leader, now)
        self.answer(eyes.finish(), now, time.monotonic())
        if self.desk:
            time.sleep(SETTLING_SECONDS)
        return status

    def answer(self, results: Iterable[tuple[AnyLoop, Result]], now: float, seen: float) -> None:
        for loop, result in results:
            decision, factor = None, loop.pipeline.modality.traits.door_factor
            # Beside a model that works the door, one that cannot only notes whom it sees.
            if self.desk and (factor or len(self.orders.models) == 1):
                decision = self.desk.shown(result, factor, now, seen)
            else:
                kind = Kind.IDENTIFIED if result else Kind.NOT_IDENTIFIED
                reason = str(result.hint or result.outcome.replace("_", " "))
                self.records.add(Event(kind, reason, result.person_id), result.person)
            self._show(result, decision)

    def beat(self, loop: AnyLoop | None, now: float, overriding: Signal | None = None) -> None:
        if self.desk:
            self.desk.tick(now)
        signal, (last, then) = overriding or self._signal(loop, now), self._last_beat
        if signal is not last or time.monotonic() - then >= BEAT_EVERY:
            self._last_beat = signal, time.monotonic()
            self._send(Beat(signal, "site" in self.records.faults))

    def _signal(self, loop: AnyLoop | None, now: float) -> Signal:
        if self.desk and self.desk.checkpoint.is_waiting(now):
            return Signal.WAITING
        if not loop:
            return Signal.FAULT
        if self.desk and self.desk.checkpoint.is_paused(now):
            return Signal.PAUSED
        if loop.hint:
            return HINTS.get(loop.hint, Signal.ADJUST)
        return Signal.READING if loop.is_deciding else Signal.IDLE

    def _send(self, message: ToDoor) -> None:
        messages.send(self._link, message)

    def _stored(self, event: Event) -> None:
        if event.uuid and event.uuid in self._from_door:
            self._from_door.discard(event.uuid)
            self._send(Stored(event.uuid))

    def _listen(self) -> None:
        while message := messages.receive(self._link):
            if isinstance(message, DoorState):
                self.records.show(message)
            elif isinstance(message, Happened):
                self._from_door.add(message.event.uuid)
                self.records.add(message.event)
        self.is_stopping.set()

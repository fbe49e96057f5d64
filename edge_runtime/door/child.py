"""The recognition process, as the door process sees it: started, listened to and replaced."""

import select
import socket
import subprocess
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress

from edge_runtime.domain.events import Event, Kind
from edge_runtime.door import messages
from edge_runtime.door.messages import Beat, DoorState, Happened, Orders, Stored, ToDoor
from edge_runtime.door.spawn import spawn

MODULE = "edge_runtime.cli.recognition"
START_SECONDS = 120  # a first start after an upgrade may have templates to rebuild
SILENT_SECONDS = 10
DYING_SECONDS = 5
LONGEST_REST = 10  # seconds between starts, which double from a tenth while it keeps failing
MOST_UNSTORED = 10_000
AT_ONCE = 50  # messages, so that a flood cannot keep the door from its switches


class Child:
    def __init__(self, orders: Orders) -> None:
        self._orders = orders
        self._unstored: OrderedDict[str | None, Event] = OrderedDict()
        self._rest = 0.05
        self.status: int | None = None  # once it has ended, and is not to be started again
        self.has_reported = False  # by a first beat, or by failing
        self._start()

    def is_accounted_for(self, now: float) -> bool:
        """False once it is silent and cannot be killed, as when a camera's driver hangs."""
        return now < self._deadline + DYING_SECONDS

    def tell(self, event: Event) -> None:
        self._unstored[event.uuid] = event
        if len(self._unstored) > MOST_UNSTORED:
            self._unstored.popitem(last=False)
        self._unsent.append(event.uuid)

    def exchange(self, state: DoorState, seconds: float) -> Iterator[ToDoor]:
        """Pass on what is new, and wait up to `seconds` for what it has to say."""
        self._send(state)
        if not self._link:
            time.sleep(seconds)
        elif select.select([self._link], [], [], seconds)[0]:
            yield from self._read(self._link)
        self._supervise(time.monotonic())

    def stop(self, state: DoorState) -> None:
        self._send(state)
        if self._link:
            with suppress(OSError):
                self._link.shutdown(socket.SHUT_WR)  # it ends once it has read all up to here
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(DYING_SECONDS)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._hang_up()

    def _start(self) -> None:
        self._process, ours = spawn(MODULE, self._orders)
        ours.setblocking(False)
        self._link: socket.socket | None = ours
        self._unsent = list(self._unstored)
        self._state_sent: DoorState | None = None
        self._started = time.monotonic()
        self._deadline = self._started + START_SECONDS
        self._restart_at: float | None = None

    def _send(self, state: DoorState) -> None:
        if not self._link:
            self._unsent.clear()  # the next one is sent all that is unstored
            return
        if state != self._state_sent and messages.send(self._link, state):
            self._state_sent = state
        while self._unsent:
            event = self._unstored.get(self._unsent[0])
            if event and not messages.send(self._link, Happened(event)):
                return
            del self._unsent[0]

    def _read(self, link: socket.socket) -> Iterator[ToDoor]:
        for count in range(AT_ONCE):
            match message := messages.receive(link):
                case None:
                    if not count:  # it was readable, so that was the end
                        self._hang_up()
                    return
                case Stored(uuid):
                    self._unstored.pop(uuid, None)
                case Beat():
                    self._deadline, self.has_reported = time.monotonic() + SILENT_SECONDS, True
                    yield message
                case _ if isinstance(message, ToDoor):
                    yield message

    def _hang_up(self) -> None:
        if self._link:
            self._link.close()
        self._link = None

    def _supervise(self, now: float) -> None:
        if self._restart_at is not None:
            if now >= self._restart_at:
                self._start()
        elif not self._link and (status := self._process.poll()) is not None:
            self._ended(status, now)
        elif now > self._deadline and self._orders.perseveres:
            self._process.kill()

    def _ended(self, status: int, now: float) -> None:
        self.has_reported = True
        if not self._orders.perseveres:
            self.status = status if status in (0, 2) else 2
            return
        how = "stalled" if now > self._deadline else f"ended with status {status}"
        self.tell(Event(Kind.FAULT, f"recognition {how}, and is started again"))
        had_settled = now - self._started > LONGEST_REST
        self._rest = 0.1 if had_settled else min(LONGEST_REST, 2 * self._rest)
        self._restart_at = self._deadline = now + self._rest

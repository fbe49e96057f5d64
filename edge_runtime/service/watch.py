"""Watch a live camera and a card reader. Whatever fails is reported, and tried again."""

import statistics
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import Any

import msgspec

from edge_runtime.camera.feed import Feed
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import EdgeIdError, InputError, ServiceError, StoreError
from edge_runtime.domain.events import Event, Kind
from edge_runtime.door.messages import Signal
from edge_runtime.hardware.reader import entries
from edge_runtime.recognizer import Recognizer
from edge_runtime.service import api
from edge_runtime.service.borrowing import packed
from edge_runtime.service.desk import Desk
from edge_runtime.service.lending import Lending
from edge_runtime.service.station import Station
from edge_runtime.terminal.loop import Loop

RETRY_SECONDS = 1.0
RECENT = 50  # frames, or presentations, that the status speaks of


class Watch:
    def __init__(self, station: Station) -> None:
        self._station, self._records, self._lending = station, station.records, Lending()
        self._recognizer: Recognizer | None = None
        self._loop: Loop | None = None
        self._feed: Feed | None = None
        self._frame_times: deque[float] = deque(maxlen=RECENT)
        self._dirt: deque[float] = deque(maxlen=RECENT)
        self._frames = 0

    def run(self) -> None:
        station = self._station
        if station.desk and (device := station.orders.settings.access.reader):
            Thread(target=self._read_cards, args=(station.desk, device), daemon=True).start()
        is_serving = False
        try:
            while not station.is_stopping.is_set():
                is_working = self._step()
                is_serving = is_serving or self._serve()
                enrolling = Signal.ENROLLING if self._lending.is_lent else None
                is_sound = is_working and "camera" not in self._records.faults
                station.beat(self._loop if is_sound else None, time.monotonic(), enrolling)
                if not is_working:
                    station.is_stopping.wait(RETRY_SECONDS)
        finally:
            if self._feed:
                self._feed.close()

    def _step(self) -> bool:
        with self._minding():
            loop, feed = self._opened()
            if frame := feed.next():
                self._consider(loop, frame)
                self._records.fault("camera", None)
            return True
        return False

    @contextmanager
    def _minding(self) -> Iterator[None]:
        try:
            yield
        except EdgeIdError as error:
            if not self._station.orders.perseveres:
                raise
            parts = {InputError: "camera", StoreError: "store"}
            part = next((name for kind, name in parts.items() if isinstance(error, kind)), "model")
            self._records.fault(part, str(error))
            if self._loop:
                self._loop.abandon()
            if part != "camera" and self._recognizer:
                self._recognizer.close()
                self._recognizer = self._loop = None

    def _opened(self) -> tuple[Loop, Feed]:
        if not (self._loop and self._feed):
            orders = self._station.orders
            self._recognizer = self._station.recognizer()
            self._records.fault("model", None)
            registry = self._recognizer.registry()
            registry.refresh()
            self._records.fault("store", None)
            is_colour = registry.pipeline.is_colour
            self._feed = self._feed or Feed(orders.source, orders.settings, is_colour=is_colour)
            self._loop = Loop(registry, meter=self._feed.meter)
        return self._loop, self._feed

    def _consider(self, loop: Loop, frame: Frame) -> None:
        self._frames += 1
        self._frame_times.append(frame.start)
        results = list(loop.feed(frame))
        if not self._lending.takes(frame, loop.has_subject):
            self._station.answer(loop, results, time.monotonic(), frame.start)
        if results and loop.template and "dirt" in loop.template.detail:
            self._dirt.append(float(loop.template.detail["dirt"]))

    def _read_cards(self, desk: Desk, device: str) -> None:
        while True:
            try:
                for entry in entries(device, lambda: self._records.fault("reader", None)):
                    desk.entry(entry)
                self._records.fault("reader", f"{device} was unplugged.")
            except OSError as error:
                self._records.fault("reader", f"{device}: {error.strerror}.")
            time.sleep(RETRY_SECONDS)

    def _serve(self) -> bool:
        answers: dict[str, api.Answer] = {
            "status": lambda *_: self._status(),
            "lamp": lambda *_: self._feed.lamp_gain() if self._feed else None,
            "unlock": self._unlock,
            "lend": self._lend,
            "frame": lambda *_: packed(self._lending.next_frame()),
        }
        try:
            api.serve(self._station.home, answers)
        except OSError as error:
            self._records.fault("api", f"{error.strerror}.")
            return False
        self._records.fault("api", None)
        return True

    def _status(self) -> dict[str, Any]:
        times = list(self._frame_times)
        span = time.monotonic() - times[0] if times else 0
        return {
            "source": self._station.orders.source,
            "faults": dict(self._records.faults),
            "door": msgspec.structs.asdict(self._records.door) if self._station.desk else None,
            "frames": self._frames,
            "frames_per_second": len(times) / span if span else 0,
            "model": self._loop.pipeline.bundle.fingerprint if self._loop else None,
            "dirt": statistics.median(self._dirt) if self._dirt else None,
        }

    def _unlock(self, request: dict[str, Any], _: ExitStack) -> None:
        if not self._station.desk:
            raise ServiceError("This terminal has no door.")
        self._station.desk.unlock(str(request.get("author")))

    def _lend(self, request: dict[str, Any], stack: ExitStack) -> None:
        stack.enter_context(self._lending.loan())
        self._records.add(
            Event(Kind.CAMERA_LENT, "for an enrolment", author=str(request.get("author")))
        )

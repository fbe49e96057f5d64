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
from edge_runtime.camera.simulated import SimulatedCamera
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import EdgeIdError, InputError, ServiceError, StoreError
from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.modality import Sample
from edge_runtime.door.messages import Signal
from edge_runtime.hardware.reader import entries
from edge_runtime.recognizer import Recognizer
from edge_runtime.service import api
from edge_runtime.service.borrowing import packed
from edge_runtime.service.desk import Desk
from edge_runtime.service.lending import Lending
from edge_runtime.service.preview import preview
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
        self._latencies: deque[float] = deque(
            maxlen=4 * RECENT
        )  # of the frames with a palm in them
        self._frame: Frame | None = None
        self._sample: Sample | None = None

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
            self._loop = Loop(registry, meter=self._sighted)
        return self._loop, self._feed

    def _consider(self, loop: Loop, frame: Frame) -> None:
        self._frames += 1
        self._frame_times.append(frame.start)
        self._frame, earlier, began = frame, self._sample, time.perf_counter()
        results = list(loop.feed(frame))
        if not self._lending.takes(frame, loop.has_subject):
            self._station.answer(loop, results, time.monotonic(), frame.start)
        if self._sample and self._sample is not earlier:
            self._latencies.append(1000 * (time.perf_counter() - began))
        if results and loop.template and "dirt" in loop.template.detail:
            self._dirt.append(float(loop.template.detail["dirt"]))

    def _sighted(self, frame: Frame, sample: Sample | None) -> None:
        self._sample = sample
        if self._feed:
            self._feed.meter(frame, sample)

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
            "preview": lambda *_: self._preview(),
            "simulate": self._simulate,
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
            "latency_ms": statistics.median(self._latencies.copy()) if self._latencies else None,
            "counts": dict(self._records.counts),
            "model": self._loop.pipeline.bundle.fingerprint if self._loop else None,
            "dirt": statistics.median(self._dirt.copy()) if self._dirt else None,
        }

    def _preview(self) -> dict[str, Any]:
        if not (self._frame and self._loop) or "camera" in self._records.faults:
            raise ServiceError("The camera sends no picture.")
        return preview(self._frame, self._sample, self._loop.hint)

    def _simulate(self, request: dict[str, Any], _: ExitStack) -> None:
        if not (self._feed and isinstance(self._feed.driver, SimulatedCamera)):
            raise ServiceError("This camera is not simulated.")
        self._feed.driver.present(request["person"], is_right=request["side"] == "right")

    def _unlock(self, request: dict[str, Any], _: ExitStack) -> None:
        if not self._station.desk:
            raise ServiceError("This terminal has no door.")
        self._station.desk.unlock(str(request.get("author")))

    def _lend(self, request: dict[str, Any], stack: ExitStack) -> None:
        stack.enter_context(self._lending.loan())
        self._records.add(
            Event(Kind.CAMERA_LENT, "for an enrolment", author=str(request.get("author")))
        )

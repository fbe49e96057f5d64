"""Watch a live camera and a card reader. Whatever fails is reported, and tried again."""

import statistics
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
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
from edge_runtime.service import api
from edge_runtime.service.borrowing import packed
from edge_runtime.service.contact import watch_contact
from edge_runtime.service.desk import Desk
from edge_runtime.service.lending import Lending
from edge_runtime.service.preview import preview
from edge_runtime.service.station import Station
from edge_runtime.terminal.eyes import Eyes

RETRY_SECONDS = 1.0
RECENT = 50  # frames, or presentations, that the status speaks of


class Watch:
    def __init__(self, station: Station) -> None:
        self._station, self._records, self._lending = station, station.records, Lending()
        self._opened_models = ExitStack()
        self._eyes: Eyes | None = None
        self._feed: Feed | None = None
        self._frame_times: deque[float] = deque(maxlen=RECENT)
        self._dirt: deque[float] = deque(maxlen=RECENT)
        self._frames = 0
        self._latencies: deque[float] = deque(maxlen=4 * RECENT)  # of frames with a subject
        self._frame: Frame | None = None
        self._samples: dict[int, Sample | None] = {}  # what each model saw last

    def run(self) -> None:
        station = self._station
        if station.desk and (device := station.orders.settings.access.reader):
            Thread(target=self._read_cards, args=(station.desk, device), daemon=True).start()
        Thread(target=watch_contact, args=(station.orders, self._records), daemon=True).start()
        is_serving = False
        try:
            while not station.is_stopping.is_set():
                is_working = self._step()
                is_serving = is_serving or self._serve()
                enrolling = Signal.ENROLLING if self._lending.is_lent else None
                is_sound = is_working and "camera" not in self._records.faults
                station.beat(
                    self._eyes.leader if self._eyes and is_sound else None,
                    time.monotonic(),
                    enrolling,
                )
                if not is_working:
                    station.is_stopping.wait(RETRY_SECONDS)
        finally:
            if self._feed:
                self._feed.close()

    def _step(self) -> bool:
        with self._minding():
            eyes, feed = self._opened()
            if frame := feed.next():
                self._consider(eyes, frame)
                self._records.fault("camera", None)
            return True
        return False

    @contextmanager
    def _minding(self) -> Iterator[None]:
        try:
            yield
        except EdgeIdError as error:
            parts = {InputError: "camera", StoreError: "store"}
            part = next((name for kind, name in parts.items() if isinstance(error, kind)), "model")
            self._records.fault(part, str(error))
            if not self._station.orders.perseveres:
                raise
            if self._eyes:
                self._eyes.abandon()
            if part != "camera":
                self._opened_models.close()
                self._eyes = None

    def _opened(self) -> tuple[Eyes, Feed]:
        if not (self._eyes and self._feed):
            orders = self._station.orders
            eyes = self._station.open_eyes(
                self._opened_models, lambda place: partial(self._sighted, place)
            )
            for part in ("model", "store"):
                self._records.fault(part, None)
            self._feed = self._feed or Feed(
                orders.source, orders.settings, is_colour=eyes.is_colour
            )
            self._eyes = eyes
        return self._eyes, self._feed

    def _consider(self, eyes: Eyes, frame: Frame) -> None:
        self._frames += 1
        self._frame_times.append(frame.start)
        self._frame, earlier, began = frame, self._samples.get(0), time.perf_counter()
        results = list(eyes.feed(frame))
        if not self._lending.takes(frame, eyes.has_subject):
            self._station.answer(results, time.monotonic(), frame.start)
        if (sample := self._samples.get(0)) and sample is not earlier:
            self._latencies.append(1000 * (time.perf_counter() - began))
        for loop, _ in results:
            if loop.template and loop.template.dirt is not None:
                self._dirt.append(loop.template.dirt)

    def _sighted(self, place: int, frame: Frame, sample: Sample | None) -> None:
        """Expose for the leading model's subject or, while there is none, for another's."""
        self._samples[place] = sample
        if self._feed and sample is self._subject():
            self._feed.meter(frame, sample)

    def _subject(self) -> Sample | None:
        return next(filter(None, self._samples.copy().values()), None)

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
            "model": self._eyes.leader.pipeline.bundle.fingerprint if self._eyes else None,
            "dirt": statistics.median(self._dirt.copy()) if self._dirt else None,
        }

    def _preview(self) -> dict[str, Any]:
        if not (self._frame and self._eyes) or "camera" in self._records.faults:
            raise ServiceError("The camera sends no picture.")
        return preview(self._frame, self._subject(), self._eyes.leader.hint)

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

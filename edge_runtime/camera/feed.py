"""Frames from a live camera and its lamp. A feed that hangs or repeats itself gives none."""

import time
import zlib
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from threading import Lock

import cv2

from edge_runtime.camera.driver import Driver, Shot, open_driver
from edge_runtime.camera.exposure import Meter
from edge_runtime.capture.images import is_blank
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import EdgeIdError, InputError
from edge_runtime.domain.modality import Sample
from edge_runtime.domain.settings import Settings
from edge_runtime.hardware.pins import Output, Pins

REMEMBERED = 2048  # frames, by their checksums
FROZEN_AFTER = 3.0  # seconds
LONGEST_FRAME = 0.5  # seconds: a frame that waits longer for the next is dropped


class Feed:
    def __init__(self, source: str, settings: Settings, *, is_colour: bool = False) -> None:
        self._source, self._settings, self._is_colour = source, settings, is_colour
        self._meter = Meter(settings.camera.exposure_us)
        self.driver: Driver | None = None
        self._pins: Pins | None = None
        self._lamp: Output | None = None
        self._seen: OrderedDict[int, None] = OrderedDict()
        self._held: tuple[Shot, float] | None = None
        self._count, self._last_new = 0, 0.0
        self._lock = Lock()  # the lamp's test comes from another thread

    def next(self) -> Frame | None:
        """None if there is nothing new. After an error, the next call opens the camera again."""
        with self._lock:
            try:
                driver = self.driver or self._open()
                return (
                    self._strobed(driver) if self._settings.camera.strobe else self._steady(driver)
                )
            except Exception as error:  # picamera2's errors share no other base
                self._shut()
                cause = (
                    "it timed out. Check its cable" if isinstance(error, TimeoutError) else error
                )
                raise InputError(f"{self._source}: {str(cause).rstrip('.')}.") from error

    def frames(self) -> Iterator[Frame]:
        while True:
            if frame := self.next():
                yield frame

    def meter(self, frame: Frame, sample: Sample | None) -> None:
        if self.driver and (exposure := self._meter.better_exposure(frame, sample)):
            self.driver.expose(exposure)

    def lamp_gain(self) -> float | None:
        """The grey levels that the lamp adds, where it adds the most."""
        with self._lock:
            if not (self.driver and self._lamp):
                return None
            lit, unlit = self._pair(self.driver, self._lamp)
            self._lamp.value = not self._settings.camera.strobe
        gain = cv2.resize(
            cv2.subtract(lit.image, unlit.image), (8, 6), interpolation=cv2.INTER_AREA
        )
        return float(gain.max())

    def close(self) -> None:
        with self._lock:
            self._shut()
            if self._pins:
                self._pins.close()
            self._pins = self._lamp = None

    def _open(self) -> Driver:
        camera = self._settings.camera
        if camera.lamp_pin and not self._lamp:
            self._pins = self._pins or Pins(self._settings.door.simulated_pins)
            self._lamp = self._pins.output(camera.lamp_pin, camera.lamp_active)
        self.driver = open_driver(self._source, camera, self._is_colour)
        if self._lamp:
            self._lamp.value = not camera.strobe
        self._last_new = time.monotonic()
        return self.driver

    def _shut(self) -> None:
        driver, self.driver, self._held = self.driver, None, None
        if self._lamp:
            self._lamp.value = False
        if driver:
            with suppress(Exception):  # it is being given up on in any case
                driver.close()

    def _steady(self, driver: Driver) -> Frame | None:
        """Each frame waits for the next, since it may be the one on which the camera froze."""
        shot, now = driver.shoot(), time.monotonic()
        if not self._is_new(shot, now):
            return None
        held, self._held = self._held, (shot, now)
        if not held or now - held[1] > LONGEST_FRAME:
            return None
        return Frame(held[0].image, self._name(), held[1], now - held[1], held[0].exposure)

    def _strobed(self, driver: Driver) -> Frame | None:
        """What the lamp alone lit. A frozen feed and a screen both leave nothing."""
        assert self._lamp
        start = time.monotonic()
        (lit, unlit), now = self._pair(driver, self._lamp), time.monotonic()
        if not self._is_new(lit, now):
            return None
        ambient = unlit.image
        if lit.exposure and unlit.exposure and lit.exposure != unlit.exposure:
            ambient = cv2.convertScaleAbs(ambient, alpha=lit.exposure / unlit.exposure)
        image = cv2.subtract(lit.image, ambient)
        return Frame(image, self._name(), start, now - start, lit.exposure, ambient)

    def _pair(self, driver: Driver, lamp: Output) -> tuple[Shot, Shot]:
        lamp.value = True
        lit = driver.shoot(is_fresh=True)
        lamp.value = False
        return lit, driver.shoot(is_fresh=True)

    def _is_new(self, shot: Shot, now: float) -> bool:
        """A sensor's noise never repeats, except in the dark, where there is nothing to see."""
        checksum = zlib.crc32(shot.image[::8].tobytes())
        if checksum in self._seen and not is_blank(shot.image):
            if now - self._last_new > FROZEN_AFTER:
                raise EdgeIdError("its picture is frozen")
            return False
        self._seen[checksum], self._last_new = None, now
        if len(self._seen) > REMEMBERED:
            self._seen.popitem(last=False)
        return True

    def _name(self) -> str:
        self._count += 1
        return f"{self._source}#{self._count}"

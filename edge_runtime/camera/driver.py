"""What a camera's driver does, and which driver a source names."""

import re
from typing import NamedTuple, Protocol

from edge_runtime.domain.arrays import Image
from edge_runtime.domain.settings import SIMULATED_CAMERA, CameraSettings

TIMEOUT_SECONDS = 2


class Shot(NamedTuple):
    image: Image
    exposure: float | None = None  # microseconds times gain, as the sensor reports them


class Driver(Protocol):
    def shoot(self, *, is_fresh: bool = False) -> Shot:
        """The newest frame. A fresh one was exposed wholly after this call."""

    def expose(self, exposure: float) -> None: ...

    def close(self) -> None: ...


def open_driver(source: str, settings: CameraSettings, is_colour: bool) -> Driver:
    if source == SIMULATED_CAMERA:
        from edge_runtime.camera.simulated import SimulatedCamera

        return SimulatedCamera()
    kind, _, place = re.split("(:|$)", source, maxsplit=1)
    if kind == "picamera":
        from edge_runtime.camera.picamera import PiCamera

        return PiCamera(int(place or 0), settings)
    from edge_runtime.camera.webcam import Webcam

    return Webcam(place if place.startswith("/") else int(place or 0), settings, is_colour)

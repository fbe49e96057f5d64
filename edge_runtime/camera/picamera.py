"""A Raspberry Pi camera, through picamera2."""

import os
from contextlib import suppress
from typing import Any

import numpy as np

from edge_runtime.camera.driver import TIMEOUT_SECONDS, Shot
from edge_runtime.camera.exposure import USUAL_EXPOSURE, time_and_gain
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.settings import CameraSettings

FORMAT = "YUV420"
MANUAL_FOCUS = 0

os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:ERROR")


class PiCamera:
    def __init__(self, number: int, settings: CameraSettings) -> None:
        try:
            from picamera2 import Picamera2
        except ImportError as error:
            raise InputError(f"{error}. On a Pi: sudo apt install python3-picamera2") from error

        self._camera = Picamera2(number, tuning=_tuning(Picamera2, number, settings.tuning))
        try:
            self._start(settings)
        except BaseException:
            self._camera.close()
            raise

    def shoot(self, *, is_fresh: bool = False) -> Shot:
        # With no `wait`, a loose cable blocks this for ever.
        with self._camera.captured_request(wait=TIMEOUT_SECONDS, flush=is_fresh or None) as request:
            planes, metadata = request.make_array("main"), request.get_metadata()
        width, height = self._size
        exposure = metadata.get("ExposureTime", 0) * metadata.get("AnalogueGain", 1)
        return Shot(np.ascontiguousarray(planes[:height, :width]), exposure or None)

    def expose(self, exposure: float) -> None:
        self._camera.set_controls(self._listed(_exposing(exposure)))

    def close(self) -> None:
        self._camera.cancel_all_and_flush()  # a capture that timed out is still queued
        self._camera.close()

    def _start(self, settings: CameraSettings) -> None:
        controls = _exposing(settings.exposure_us or USUAL_EXPOSURE) | {
            "ColourGains": (1.0, 1.0),
            "AfMode": MANUAL_FOCUS,
            "LensPosition": 100 / settings.focus_cm,
        }
        configuration = self._camera.create_video_configuration(
            main={"size": (settings.width, settings.height), "format": FORMAT},
            buffer_count=4,
            queue=False,  # or a capture could give a frame from before the call
            controls=self._listed(controls),
        )
        self._camera.configure(configuration)
        granted = self._camera.camera_config["main"]  # it may have been changed without a word
        if granted["format"] != FORMAT:
            raise InputError(f"it gives {granted['format']} in place of {FORMAT}")
        self._size = granted["size"]
        self._camera.start()

    def _listed(self, controls: dict[str, Any]) -> dict[str, Any]:
        """Mono sensors have no colour controls, and most lenses no motor. picamera2 minds."""
        return {
            key: value for key, value in controls.items() if key in self._camera.camera_controls
        }


def _exposing(exposure: float) -> dict[str, Any]:
    microseconds, gain = time_and_gain(exposure)
    return {"ExposureTime": microseconds, "AnalogueGain": gain}


def _tuning(picamera2: Any, number: int, chosen: str | None) -> Any:
    """The sensor's name picks the tuning for visible light, unless the NoIR one is asked for."""
    if chosen:
        return picamera2.load_tuning_file(chosen)
    # The tuning is read as libcamera starts. Only closing a camera makes it start afresh.
    with picamera2(number) as camera:
        sensor = camera.camera_properties["Model"].removesuffix("_noir")
    with suppress(RuntimeError):  # mono sensors have no such file, and need none
        return picamera2.load_tuning_file(f"{sensor}_noir.json")
    return None

"""A USB camera, through V4L2."""

import os
import time

import cv2

from edge_runtime.camera.driver import TIMEOUT_SECONDS, Shot
from edge_runtime.capture.sources import from_opencv
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.settings import CameraSettings

MANUAL_EXPOSURE = 1
IN_FLIGHT = 2  # frames: one in the driver's buffer, and one being exposed
STALE_AFTER = 0.2  # seconds without a read, after which the buffer holds a hand long gone

os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", str(TIMEOUT_SECONDS))


class Webcam:
    def __init__(self, device: int | str, settings: CameraSettings, is_colour: bool) -> None:
        self._camera, self._is_colour = cv2.VideoCapture(device, cv2.CAP_V4L2), is_colour
        if not self._camera.isOpened():
            raise InputError(
                "it cannot be opened. Check its cable, and that you are in group video"
            )
        self._camera.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        self._camera.set(cv2.CAP_PROP_FRAME_WIDTH, settings.width)
        self._camera.set(cv2.CAP_PROP_FRAME_HEIGHT, settings.height)
        if settings.exposure_us:
            self._camera.set(cv2.CAP_PROP_AUTO_EXPOSURE, MANUAL_EXPOSURE)
            self._camera.set(cv2.CAP_PROP_EXPOSURE, max(1, settings.exposure_us // 100))
        self._last_read = time.monotonic()

    def shoot(self, *, is_fresh: bool = False) -> Shot:
        is_stale = is_fresh or time.monotonic() - self._last_read > STALE_AFTER
        has_frame = all(self._camera.grab() for _ in range(1 + IN_FLIGHT * is_stale))
        if not has_frame or (pixels := self._camera.retrieve()[1]) is None:
            raise InputError("it stopped sending frames. Check its cable")
        self._last_read = time.monotonic()
        return Shot(from_opencv(pixels, self._is_colour))

    def expose(self, exposure: float) -> None:
        """These cameras do not say what exposure a frame had, so there is nothing to steer by."""

    def close(self) -> None:
        self._camera.release()

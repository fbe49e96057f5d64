"""The cheap check while nobody is there."""

import cv2

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.arrays import Image

CHANGE = 6  # grey levels in a thumbnail: well above sensor noise, below a dim hand
RECHECK_SECONDS = 0.5  # a full look now and then, in case something came in unnoticed


class Gate:
    """Remembers the last frame that was found empty, to pass over those that look like it."""

    def __init__(self) -> None:
        self._empty: Image | None = None
        self._expires = 0.0

    def found_empty(self, frame: Frame) -> None:
        self._empty, self._expires = _thumbnail(frame.image), frame.start + RECHECK_SECONDS

    def is_still_empty(self, frame: Frame) -> bool:
        if self._empty is None or frame.start >= self._expires:
            return False
        return cv2.norm(_thumbnail(frame.image), self._empty, cv2.NORM_INF) < CHANGE


def _thumbnail(image: Image) -> Image:
    points = cv2.resize(image, (64, 48), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(points, (16, 12), interpolation=cv2.INTER_AREA)

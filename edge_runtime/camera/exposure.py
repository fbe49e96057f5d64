"""Expose for the palm. A camera's own metering sees mostly dark room, and burns the hand out."""

import math

import cv2
import numpy as np

from edge_runtime.capture.images import sparse
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.modality import Sample

USUAL_EXPOSURE = 4000  # microseconds, at a gain of 1
SHORTEST, LONGEST = 20, 8000  # any longer blurs a moving hand, so gain does the rest
MOST_GAIN = 8

TARGET = 170  # grey level of the palm's bright parts
TOLERANCE = 1.25
SATURATED = 248
GAMMA = 1.6  # between a linear sensor's 1 and video's 2.2, so that it settles on both
GLARE = 0.5  # of a frame, saturated: a hand in it could not be found
RETURN_AFTER = 10  # seconds without a palm, after which the usual exposure is tried again


def time_and_gain(exposure: float) -> tuple[int, float]:
    microseconds = int(np.clip(exposure, SHORTEST, LONGEST))
    return microseconds, float(np.clip(exposure / microseconds, 1, MOST_GAIN))


class Meter:
    def __init__(self, usual: float | None) -> None:
        self._usual = usual or USUAL_EXPOSURE
        self._last_needed = -math.inf

    def better_exposure(self, frame: Frame, sample: Sample | None) -> float | None:
        """From the frame's own exposure, since a change takes several frames to land."""
        if frame.exposure is None:
            return None
        lit = frame.image if frame.unlit is None else cv2.add(frame.image, frame.unlit)
        if sample is None and np.mean(sparse(lit) >= SATURATED) < GLARE:
            is_astray = abs(math.log(frame.exposure / self._usual)) > math.log(TOLERANCE)
            return (
                self._usual
                if is_astray and frame.start > self._last_needed + RETURN_AFTER
                else None
            )
        self._last_needed = frame.start
        level = float(np.percentile(sparse(lit[sample.region] if sample else lit), 90))
        if level >= SATURATED:  # which hides by how much
            return frame.exposure / 3
        if 1 / TOLERANCE < level / TARGET < TOLERANCE:
            return None
        return float(frame.exposure * min(8, (TARGET / max(level, 1)) ** GAMMA))

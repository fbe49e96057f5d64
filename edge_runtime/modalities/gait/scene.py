"""What moves before a fixed camera, without its shadow."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_runtime.capture.images import in_colours
from edge_runtime.domain.arrays import Image

WORKING_PIXELS = 320 * 240
MEDIAN_FRAMES = 9
# How fast the background follows the picture. Someone who walks at the camera covers the same
# pixels for seconds, and must not become part of it.
EMPTY_RATE, WALKER_RATE = 0.02, 0.0005
DARKEST_SHADOW = 0.75  # of the background's brightness: any darker, and dark clothes would go too
STIRRING = 10  # grey levels from one frame to the next
CLEAR_SHARE = 0.98  # of a silhouette's pixels are black or white, even after compression

_SLIVERS = np.ones((3, 1), np.uint8)  # what is left of a shadow on the floor
_GAPS = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 9))


def ready_mask(frame: Image) -> Image | None:
    """If the frame is a silhouette already: black, with white on less than two thirds of it."""
    grey = frame if frame.ndim == 2 else cv2.extractChannel(frame, 1)
    counts = cv2.calcHist([grey[::3, ::3]], [0], None, [256], [0, 256]).ravel()
    black, white = counts[:32].sum() / counts.sum(), counts[224:].sum() / counts.sum()
    is_ones = not counts[2:].any()
    # A dark scene is black too, but in many shades.
    is_pure = counts[:2].sum() / counts.sum() > 0.9 * black > 0.3
    if not (is_pure and black + white > CLEAR_SHARE):
        return None
    return (grey > (0 if is_ones else 127)).view(np.uint8)


class Scene:
    def __init__(self, opening: Sequence[Image]) -> None:
        """From the first `reduced` frames. Their median leaves out whoever walks by."""
        self._last = opening[0]
        self._background = _background_model()
        empty = np.median(opening[:: -(-len(opening) // MEDIAN_FRAMES)], axis=0).astype(np.uint8)
        self._background.apply(empty, learningRate=1)

    def watch(self, small: Image, has_walker: bool) -> tuple[Image, Image]:
        """Two masks: what is not the background, and what has changed since the last frame."""
        marks = self._background.apply(
            small, learningRate=WALKER_RATE if has_walker else EMPTY_RATE
        )
        solid = cv2.medianBlur((marks == 255).view(np.uint8), 3)
        solid = cv2.morphologyEx(solid, cv2.MORPH_OPEN, _SLIVERS)
        change, self._last = cv2.absdiff(small, self._last), small
        stirring = cv2.cvtColor(change, cv2.COLOR_RGB2GRAY) > STIRRING
        return cv2.morphologyEx(solid, cv2.MORPH_CLOSE, _GAPS), stirring


def _background_model() -> cv2.BackgroundSubtractorMOG2:
    model = cv2.createBackgroundSubtractorMOG2(varThreshold=25, detectShadows=True)
    model.setNMixtures(3)
    model.setVarInit(4)
    model.setShadowThreshold(DARKEST_SHADOW)
    return model


def reduced(frame: Image) -> Image:
    """By a whole factor, which is the fast way."""
    factor = max(1, round((frame.shape[0] * frame.shape[1] / WORKING_PIXELS) ** 0.5))
    height, width = frame.shape[0] // factor, frame.shape[1] // factor
    whole = frame[: height * factor, : width * factor]
    small = cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    return in_colours(small, is_colour=True)

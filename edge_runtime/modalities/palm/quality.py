"""Judge a frame, a palm's place in it and its crop. Each check gives a hint, or None."""

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.results import Hint
from edge_runtime.modalities.palm.geometry import Square

FLAT_RANGE = 4  # grey levels between the darkest and brightest of a frame with nothing in it
SMALLEST_CROP = 60  # pixels of the frame: below this, fine veins are lost
MOST_OUTSIDE = 0.1  # share of the crop
FILLS_FRAME = 0.5  # of the frame's short side: a crop this large is cut off for being close
DARKEST_MEAN = 20
SATURATED = 248  # not 255: a colour camera's channels clip one by one
MOST_SATURATED = 0.2
MOST_CONTRAST, MOST_GRAIN = 1.88, 0.65  # just beyond palm crops that were stretched to full range

_AXIS = np.linspace(-0.475, 0.475, 20)
_GRID = (_AXIS + 1j * _AXIS[:, None]).ravel()


def is_blank(frame: Image) -> bool:
    step = max(1, min(frame.shape) // 24)
    return int(np.ptp(frame[::step, ::step])) <= FLAT_RANGE


def judge_place(crop: Square, shape: tuple[int, ...]) -> Hint | None:
    if share_outside(crop, shape) > MOST_OUTSIDE:
        return Hint.TOO_CLOSE if fills_frame(crop, shape) else Hint.OFF_CENTRE
    return Hint.TOO_FAR if abs(crop.edge) < SMALLEST_CROP else None


def fills_frame(crop: Square, shape: tuple[int, ...]) -> bool:
    return abs(crop.edge) > FILLS_FRAME * min(shape)


def share_outside(crop: Square, shape: tuple[int, ...]) -> float:
    points = crop.centre + crop.edge * _GRID
    x, y = points.real, points.imag
    return np.count_nonzero((x < 0) | (y < 0) | (x > shape[1]) | (y > shape[0])) / len(points)


def judge_light(crop: Image) -> Hint | None:
    pixels = crop[::2, ::2]
    if np.count_nonzero(pixels >= SATURATED) > MOST_SATURATED * pixels.size:
        return Hint.TOO_BRIGHT
    return Hint.TOO_DARK if pixels.mean() < DARKEST_MEAN else None


def judge_surface(relief: Array) -> Hint | None:
    """For crops, where no hand vouches for the palm: skin is never this harsh or grainy."""
    contrast = cv2.norm(relief, cv2.NORM_L1) / relief.size
    grain = cv2.norm(relief, cv2.blur(relief, (3, 3)), cv2.NORM_L1) / relief.size
    return Hint.NO_HAND if contrast > MOST_CONTRAST or grain > MOST_GRAIN else None


def judge_verdict(logits: Array) -> Hint | None:
    """The descriptor network's opinion, cell by cell: a sharp palm, a blurred one, or no palm."""
    return (None, Hint.BLURRED, Hint.NO_HAND)[int(logits.sum(axis=(0, 1)).argmax())]

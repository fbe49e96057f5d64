"""Judge a frame, a palm's place in it and its crop. Each check gives a hint, or None."""

import cv2
import numpy as np

from edge_runtime.capture.images import sparse
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.results import Hint
from edge_runtime.modalities.geometry import Square

SMALLEST_CROP = 60  # pixels of the frame: below this, fine veins are lost
MOST_OUTSIDE = 0.1  # share of the crop
FILLS_FRAME = 0.5  # of the frame's short side: a crop this large is cut off for being close
DARKEST_MEAN = 20
SATURATED = 248  # not 255: a colour camera's channels clip one by one
MOST_SATURATED = 0.2
LIT = 40  # grey level: above the unlit background of a near-infrared rig
SMOOTH = 0.06  # the mean step between sparse samples, over their mean

# The network's logits. With a hand seen around it, a deeply folded palm is still a palm.
LOCATOR_VOUCHES = 2.5
SURE = 2.5  # needed to call a frame with no hand in it a palm held too close

# Of the relief. Blank walls lie below the first, and crops stretched to full range below the rest.
LEAST_TEXTURE = 0.025
MOST_CONTRAST = 1.9
MOST_GRAIN = 0.7

_AXIS = np.linspace(-0.475, 0.475, 20)
_GRID = (_AXIS + 1j * _AXIS[:, None]).ravel()


def is_filled(frame: Image) -> bool:
    """Is most of the frame lit, and smooth, as when something is right before the lamp?"""
    levels = sparse(frame).astype(np.float32)
    is_lit = np.count_nonzero(levels > LIT) > 0.7 * levels.size
    return bool(is_lit and np.abs(np.diff(levels)).mean() < SMOOTH * levels.mean())


def judge_place(crop: Square, shape: tuple[int, ...]) -> Hint | None:
    if is_cut_off(crop, shape):
        return Hint.TOO_CLOSE if fills(crop, shape) else Hint.OFF_CENTRE
    return Hint.TOO_FAR if abs(crop.edge) < SMALLEST_CROP else None


def fills(crop: Square, shape: tuple[int, ...]) -> bool:
    return abs(crop.edge) > FILLS_FRAME * min(shape)


def is_cut_off(crop: Square, shape: tuple[int, ...]) -> bool:
    if all(0 <= at.real <= shape[1] and 0 <= at.imag <= shape[0] for at in crop.corners()):
        return False
    points = crop.centre + crop.edge * _GRID
    x, y = points.real, points.imag
    outside = (x < 0) | (y < 0) | (x > shape[1]) | (y > shape[0])
    return bool(np.count_nonzero(outside) > MOST_OUTSIDE * len(points))


def judge_light(crop: Image) -> Hint | None:
    if np.count_nonzero(crop >= SATURATED) > MOST_SATURATED * crop.size:
        return Hint.TOO_BRIGHT
    return Hint.TOO_DARK if cv2.mean(crop)[0] < DARKEST_MEAN else None


def judge_content(relief: Array, verdict: Array, *, is_located: bool) -> Hint | None:
    """From a crop's relief, and the network's logits for a sharp, a blurred and no palm."""
    sharp, blurred, no_palm, _ = cv2.mean(verdict)
    if no_palm - LOCATOR_VOUCHES * is_located > max(sharp, blurred):
        return Hint.NO_HAND
    if blurred > sharp:
        return Hint.BLURRED
    if is_located:
        return Hint.BLURRED if _texture(relief) < LEAST_TEXTURE else None
    return None if _could_be_skin(relief) else Hint.NO_HAND


def is_surely_palm(relief: Array, verdict: Array) -> bool:
    sharp, blurred, no_palm, _ = cv2.mean(verdict)
    return bool(max(sharp, blurred) - no_palm > SURE) and _could_be_skin(relief)


def _could_be_skin(relief: Array) -> bool:
    is_harsh = np.abs(relief).mean() > MOST_CONTRAST or _detail(relief, 3) > MOST_GRAIN
    return not is_harsh and _texture(relief) >= LEAST_TEXTURE


def _texture(relief: Array) -> float:
    """Contrast at the size of veins, less what pixel noise alone would leave there."""
    return _detail(cv2.blur(relief, (5, 5)), 11) - _detail(relief, 3) / 4


def _detail(field: Array, size: int) -> float:
    return cv2.norm(field, cv2.blur(field, (size, size)), cv2.NORM_L1) / field.size

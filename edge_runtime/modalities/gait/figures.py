"""The upright figures in a mask."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.domain.arrays import Image

SHORTEST = 32  # pixels of the mask
SLIMNESS = (1.0, 8.0)  # height over width
FULLNESS = (0.15, 0.9)  # of the box around it
BREAK = 0.06  # of the frame's height: pieces this near, one above another, are one figure
CLEARANCE = 0.05  # of its height, to the sides: any nearer, and a limb may be out of view
RIVAL = 0.3  # of the largest figure's area
STIRRED = 0.02  # of its pixels change between frames, or it is furniture or a ghost


@dataclass(frozen=True)
class Figure:
    body: Image  # the mask, cut to it
    middle: float  # its column in the frame
    is_whole: bool  # the frame cuts off neither its head nor its side


def figures_in(mask: Image, stirring: Image | None = None) -> list[Figure]:
    """The largest, and then any that rival it."""
    left, _, width, height = cv2.boundingRect(mask)
    if height == len(mask) and width <= height and mask.shape[1] <= height and stirring is None:
        return [
            Figure(mask[:, left : left + width], left + width / 2, is_whole=True)
        ]  # cut already
    bridge = np.ones((1 + 2 * round(BREAK * len(mask) / 2), 3), np.uint8)
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, bridge, borderValue=0) | mask
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = [box for box in map(cv2.boundingRect, outlines) if box[3] >= SHORTEST]
    figures = [one for box in boxes if (one := _figure(mask, stirring, *box))]
    areas = [cv2.countNonZero(one.body) for one in figures]
    ranked = sorted(zip(areas, figures, strict=True), key=lambda pair: -pair[0])
    return [one for area, one in ranked if area >= RIVAL * max(areas)]


def _figure(
    mask: Image, stirring: Image | None, left: int, top: int, width: int, height: int
) -> Figure | None:
    box = np.s_[top : top + height, left : left + width]
    area = cv2.countNonZero(body := mask[box])
    if stirring is not None and np.count_nonzero(stirring[box] & body) < STIRRED * area:
        return None
    if not (
        SLIMNESS[0] <= height / width <= SLIMNESS[1]
        and FULLNESS[0] <= area / body.size <= FULLNESS[1]
    ):
        return None
    is_whole = top > 0 and min(left, mask.shape[1] - left - width) > CLEARANCE * height
    return Figure(body, left + width / 2, is_whole)

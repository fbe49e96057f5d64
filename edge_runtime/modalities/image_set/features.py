"""One view as a vector, with no model."""

from collections.abc import Callable

import cv2
import numpy as np

from edge_runtime.capture.images import in_colours
from edge_runtime.domain.arrays import Array, Image

PIXELS_SIDE = 15  # the paper's
SIDE, CELLS, DIRECTIONS = 64, 6, 16

# Each pixel counts towards the cells on either side of it, by how near it is to them.
_PLACES = (np.arange(SIDE) + 0.5) * CELLS / SIDE - 0.5
_SHARES = (1 - np.abs(_PLACES - np.arange(CELLS)[:, None])).clip(0, None).astype(np.float32)


def pixels(view: Image) -> Array:
    return _square(view, PIXELS_SIDE).ravel()


def edges(view: Image) -> Array:
    """How strong each direction of edge is in each cell, whatever the cell's contrast."""
    grey = _square(view, SIDE)
    across, down = (cv2.Sobel(grey, cv2.CV_32F, x, 1 - x, ksize=1) for x in (1, 0))
    strength, angle = (part.ravel() for part in cv2.cartToPolar(across, down))
    above, below = np.modf(angle * np.float32(DIRECTIONS / np.pi))
    votes, rows, lower = (
        np.zeros((SIDE**2, DIRECTIONS), np.float32),
        np.arange(SIDE**2),
        below.astype(int),
    )
    votes[rows, lower % DIRECTIONS] = strength * (1 - above)
    votes[rows, (lower + 1) % DIRECTIONS] = strength * above
    cells = _SHARES @ (_SHARES @ votes.reshape(SIDE, -1)).reshape(CELLS, SIDE, DIRECTIONS)
    totals = cells.sum(axis=2, keepdims=True)
    roots = np.sqrt(cells / (totals + totals.mean() + 1e-6)).ravel()
    return np.asarray(roots - roots.mean())


FEATURES: dict[str, Callable[[Image], Array]] = {"pixels": pixels, "edges": edges}


def _square(view: Image, side: int) -> Array:
    grey = in_colours(view, is_colour=False)
    return cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)

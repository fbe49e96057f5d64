"""The coarse search: try a probe against keys at many shifts and turns, in `int8`.

A pose is three complex numbers (a, b, c): the probe's point x + iy, measured from the middle of
its crop, lies at `a x + b y + c` in the reference's.
"""

from functools import cache

import numpy as np
import simsimd

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.keys import Keys
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.sieve import Sieve
from edge_runtime.modalities.palm.template import COARSE_SIDE, KEY_CELLS

STRIDE = CROP_SIZE // COARSE_SIDE
MIDDLE = (CROP_SIZE - 1) / 2 * (1 + 1j)
FEW_KEYS = 256  # trying every pose on these is as quick as sifting them


def cell_centres(side: int) -> Array:
    """Padded, strided convolutions centre cell i on pixel i * stride."""
    axis = np.arange(side) * (CROP_SIZE // side)
    return (axis + 1j * axis[:, None] - MIDDLE).astype(np.complex64)


class PoseSearch:
    def __init__(self, reach: int, degrees: tuple[int, ...]) -> None:
        """Shifts of up to `reach` coarse cells on each axis, at each of these turns."""
        steps = np.arange(-reach, reach + 1) * STRIDE
        turn, shift = (
            grid.ravel()
            for grid in np.meshgrid(np.exp(1j * np.radians(degrees)), steps + 1j * steps[:, None])
        )
        self._poses = np.stack([turn, turn * 1j, shift], axis=1).astype(np.complex64)
        in_key = cell_centres(COARSE_SIDE)[KEY_CELLS].ravel()
        in_probe = ((in_key - shift[:, None]) / turn[:, None] + MIDDLE) / STRIDE
        x, y = np.rint(in_probe.real).astype(int), np.rint(in_probe.imag).astype(int)
        inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < COARSE_SIDE)
        self._cells = np.where(inside, y * COARSE_SIDE + x, -1)
        # A small overlap sums fewer cells. Make up for only part of that: far poses are rarer.
        self._weights = (inside.mean(axis=1) ** -0.25).astype(np.float32)[:, None]
        # A neighbourhood is three by three shifts at one turn.
        places = np.column_stack([np.round(shift / (3 * STRIDE)), turn])
        self._sieve = Sieve((np.unique(places, axis=0)[:, None] == places).all(axis=2))

    def likeness(self, coarse: Array, keys: Keys) -> Array:
        """Each key's likeness to the probe at its best pose, or 0 if it is sifted out."""
        views, values = self._views(coarse), keys.values
        rows = self._sieve.kept(views, keys.signs) if len(values) > FEW_KEYS else slice(None)
        likeness = np.zeros(len(values), np.float32)
        likeness[rows] = (_products(views, values[rows]) * self._weights).max(axis=0)
        return likeness

    def best_poses(self, coarse: Array, keys: Array) -> Array:
        products = _products(self._views(coarse), keys) * self._weights
        return np.asarray(self._poses[products.argmax(axis=0)])

    def _views(self, coarse: Array) -> Array:
        """The key that the probe would have had at each pose. A cell's 8 bytes move as one."""
        cells = np.frombuffer(coarse.tobytes() + bytes(8), np.int64)
        return np.asarray(cells.take(self._cells).view(np.int8))


def _products(views: Array, keys: Array) -> Array:
    # Not with `out=`: simsimd 6.5 then miscounts references to None, and Python 3.11 aborts.
    products = simsimd.cdist(views, keys, metric="dot", out_dtype="float32")
    return np.asarray(products).reshape(len(views), -1)


@cache
def near_search() -> PoseSearch:
    """Enough to shortlist a palm that was cut out by its landmarks."""
    return PoseSearch(reach=1, degrees=(0,))


@cache
def full_search(*, is_located: bool) -> PoseSearch:
    """Without landmarks, it covers a shift of over a third of the crop with 25 degrees of turn."""
    if is_located:
        return PoseSearch(reach=3, degrees=(0, -10, 10))
    return PoseSearch(reach=6, degrees=(0, -10, 10, -20, 20))

"""The coarse search: try a probe against keys at many shifts and turns, in `int8`.

A pose is three complex numbers (a, b, c): the probe's point x + iy, measured from the middle of
its crop, lies at `a x + b y + c` in the reference's.
"""

from functools import cache

import numpy as np
import simsimd

from edge_runtime.domain.arrays import Array
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.template import COARSE_SIDE, KEY_CELLS

STRIDE = CROP_SIZE // COARSE_SIDE
MIDDLE = (CROP_SIZE - 1) / 2 * (1 + 1j)
KEYS_AT_ONCE = 1024  # they stay in the processor's cache while every pose is tried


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
        # Poses of one turn are blended, in squares of three by three shifts.
        squares = np.rint(np.stack([shift.real, shift.imag]) / (3 * STRIDE))
        kinds = np.unique(np.vstack([squares, np.angle(turn)]), axis=1, return_inverse=True)[
            1
        ].ravel()
        members = kinds == np.arange(kinds.max() + 1)[:, None]
        self._blending = (members / members.sum(axis=1, keepdims=True)).astype(np.float32)

    def likeness(self, coarse: Array, keys: Array) -> Array:
        """Each key's likeness to the probe at its best pose."""
        return _best(self._views(coarse), self._weights, keys)

    def blended_likeness(self, coarse: Array, keys: Array) -> Array:
        """Each key's likeness to the best of the probe's blends, of which there are far fewer."""
        blends = np.rint(self._blending @ self._views(coarse)).astype(np.int8)
        if len(blends) == 1:
            return np.asarray(_products(blends, keys)[0])
        return _best(blends, self._blending @ self._weights, keys)

    def best_poses(self, coarse: Array, keys: Array) -> Array:
        return np.asarray(
            self._poses[(_products(self._views(coarse), keys) * self._weights).argmax(axis=0)]
        )

    def _views(self, coarse: Array) -> Array:
        """The key that the probe would have had at each pose. A cell's 8 bytes move as one."""
        cells = np.append(coarse.view(np.int64).ravel(), 0)
        return np.asarray(cells.take(self._cells).view(np.int8))


def _best(views: Array, weights: Array, keys: Array) -> Array:
    parts = (keys[at : at + KEYS_AT_ONCE] for at in range(0, len(keys), KEYS_AT_ONCE))
    return np.concatenate([(_products(views, part) * weights).max(axis=0) for part in parts])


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

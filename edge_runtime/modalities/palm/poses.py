"""The coarse search: try a probe against keys at many shifts and turns, in `int8`.

A pose is three complex numbers (a, b, c): the probe's point x + iy, measured from the middle of
its crop, lies at `a x + b y + c` in the reference's.
"""

from functools import cache

import numpy as np
import simsimd

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.keys import Keys, signs_of
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.template import COARSE_SIDE, KEY_CELLS

STRIDE = CROP_SIZE // COARSE_SIDE
MIDDLE = (CROP_SIZE - 1) / 2 * (1 + 1j)
FEW_KEYS = 256  # trying every pose on these is as quick as sifting them
# What a sift keeps of the pairs of a key and a neighbourhood of poses. Real palms begin to be lost
# at half this share. A small gallery, whose threshold lets weaker likenesses match, keeps more.
SIFTED_SHARE, FEWEST_SIFTED, FEWEST_IN_EACH = 1 / 50, 192, 32
POLLED, FEWEST_POLLED = 2048, 64  # pairs, and keys: enough to tell where that share ends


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
        alike = (np.unique(places, axis=0)[:, None] == places).all(axis=2)
        self._neighbourhoods = [np.flatnonzero(row) for row in alike]
        self._blending = alike.astype(np.float32)

    def likeness(self, coarse: Array, keys: Keys) -> Array:
        """Each key's likeness to the probe at its best pose, or 0 if it is sifted out.

        The sift compares signs only, and all of a neighbourhood's views at once, blended.
        """
        views, values = self._views(coarse), keys.values
        if len(values) <= FEW_KEYS:
            return np.asarray((_products(views, values) * self._weights).max(axis=0))
        blends, signs = signs_of(self._blending @ views), keys.signs
        signs.max()  # brings them into the cache, twice as fast as simsimd's own reads would
        bar, likeness = _bar(blends, signs), np.zeros(len(values), np.float32)
        for blend, poses in zip(blends[:, None], self._neighbourhoods, strict=True):
            [rows] = (_disagreements(blend, signs) <= bar).nonzero()
            if len(rows):
                products = _products(views[poses], values.take(rows, axis=0)) * self._weights[poses]
                likeness[rows] = np.maximum(likeness[rows], products.max(axis=0))
        return likeness

    def best_poses(self, coarse: Array, keys: Array) -> Array:
        products = _products(self._views(coarse), keys) * self._weights
        return np.asarray(self._poses[products.argmax(axis=0)])

    def _views(self, coarse: Array) -> Array:
        """The key that the probe would have had at each pose. A cell's 8 bytes move as one."""
        cells = np.frombuffer(coarse.tobytes() + bytes(8), np.int64)
        return np.asarray(cells.take(self._cells).view(np.int8))


def _bar(blends: Array, signs: Array) -> float:
    fewest = max(FEWEST_SIFTED / len(blends), FEWEST_IN_EACH)
    step = 1 + len(signs) // max(FEWEST_POLLED, POLLED // len(blends))
    polled = _disagreements(blends, signs[::step])
    place = int(max(SIFTED_SHARE, fewest / len(signs)) * len(polled))
    polled.partition(place)
    return float(polled[place])


def _disagreements(blends: Array, signs: Array) -> Array:
    counts = simsimd.cdist(blends, signs, metric="hamming", dtype="bin8", out_dtype="float32")
    return np.asarray(counts).ravel()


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

"""Set most of a large gallery aside, by the signs of its keys alone.

A probe has a view for each pose, and the poses lie in neighbourhoods. Each key meets a blend of
each neighbourhood's views, and only the nearest of those pairs are compared view by view.
"""

import numpy as np
import simsimd

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.keys import signs_of

# The share and the least number that go on. Real palms begin to be lost at half of each share.
PAIRS_KEPT, FEWEST_PAIRS = 1 / 16, 256
KEYS_KEPT, FEWEST_KEYS = 1 / 100, 64
POLLED, FEWEST_POLLED = 1024, 64  # pairs, and keys: enough to tell where the share of pairs ends


class Sieve:
    def __init__(self, is_member: Array) -> None:
        """`is_member` has a row for each neighbourhood, and a column for each pose."""
        self._blending = is_member.astype(np.float32)
        self._neighbourhoods = [np.flatnonzero(row) for row in is_member]

    def kept(self, views: Array, signs: Array) -> Array:
        """The rows of `signs` that are worth a closer look."""
        blends, views = signs_of(self._blending @ views), signs_of(views)
        signs.max()  # brings them into the cache, twice as fast as simsimd's own reads would
        bar, found = _bar(blends, signs), []
        for blend, poses in zip(blends[:, None], self._neighbourhoods, strict=True):
            [rows] = (_distances(blend, signs)[0] <= bar).nonzero()
            if len(rows):
                found.append((rows, _distances(views[poses], signs.take(rows, 0)).min(axis=0)))
        rows, distances = map(np.concatenate, zip(*found, strict=True))
        count = min(len(rows), max(FEWEST_KEYS, int(KEYS_KEPT * len(signs))))
        return np.asarray(rows[distances.argpartition(count - 1)[:count]])


def _bar(blends: Array, signs: Array) -> float:
    step = 1 + len(signs) // max(FEWEST_POLLED, POLLED // len(blends))
    polled = _distances(blends, signs[::step]).ravel()
    place = int(max(PAIRS_KEPT, FEWEST_PAIRS / len(blends) / len(signs)) * (len(polled) - 1))
    polled.partition(place)
    return float(polled[place])


def _distances(views: Array, signs: Array) -> Array:
    counts = simsimd.cdist(views, signs, metric="hamming", dtype="bin8", out_dtype="float32")
    return np.asarray(counts).reshape(len(views), -1)

"""Search keys in memory, a row each."""

import numpy as np

from edge_runtime.domain.arrays import Array

SIGNED_AT_ONCE = 4096


class Keys:
    def __init__(self) -> None:
        self._values: Array = np.empty((0, 0), np.int8)  # with rows to spare
        self._signs: Array = np.empty((0, 0), np.uint8)
        self._count = self._signed = 0

    @property
    def values(self) -> Array:
        return self._values[: self._count]

    @property
    def signs(self) -> Array:
        """One bit for each value: an eighth as much to read, for a first sift."""
        for start in range(self._signed, self._count, SIGNED_AT_ONCE):
            rows = np.s_[start : min(start + SIGNED_AT_ONCE, self._count)]
            self._signs[rows] = signs_of(self._values[rows])
        self._signed = self._count
        return self._signs[: self._count]

    def append(self, key: Array) -> None:
        if self._count == len(self._values):
            self._grow(key)
        self._values[self._count] = key
        self._count += 1

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        self._count -= 1
        self._signed = min(self._signed, self._count)
        self._values[row] = self._values[self._count]
        self._signs[row] = signs_of(self._values[row])
        self._values[self._count] = self._signs[self._count] = 0

    def _grow(self, key: Array) -> None:
        """Rows that have never been written take no memory."""
        values, room = self._values.reshape(-1, len(key)), 2 * self._count + 64
        self._values = np.empty((room, len(key)), np.int8)
        self._values[: self._count] = values
        self._signs, self._signed = np.empty((room, len(signs_of(key))), np.uint8), 0


def signs_of(values: Array) -> Array:
    return np.packbits(values > 0, axis=-1)

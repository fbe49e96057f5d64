"""Rotation-invariant uniform local binary patterns (Ojala, Pietikainen and Maenpaa, 2002)."""

import math
from collections.abc import Iterable, Iterator
from functools import cache

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array

TIE = 1e-5  # of the brightest pixel: what rounding may take from a neighbour that equals the centre

_TURNS = [(np.arange(256) * 257 >> turn) & 255 for turn in range(8)]
_NECKLACES = np.unique(np.min(_TURNS, axis=0), return_inverse=True)[1].astype(np.uint8)


def local_patterns(plane: Array, radius: int, points: int) -> Array:
    """Each pixel's label, from 0 to `points + 1`. Those within `radius` of a side have none."""
    plane = plane.astype(np.float32)
    centres = inner(plane, radius) - TIE * float(plane.max())
    return labelled((around >= centres for around in ring(plane, radius, points)), points)


def inner(plane: Array, margin: int) -> Array:
    return plane[margin : len(plane) - margin, margin : plane.shape[1] - margin]


def ring(plane: Array, radius: int, points: int) -> Iterator[Array]:
    """The `inner` pixels' neighbours in each direction, sampled bilinearly."""
    height, width = inner(plane, radius).shape
    for point in range(points):
        angle = 2 * math.pi * point / points
        x, y = (round(radius * (1 + part), 5) for part in (math.cos(angle), -math.sin(angle)))
        middle = x + (width - 1) / 2, y + (height - 1) / 2
        yield cv2.getRectSubPix(plane, (width, height), middle)


def labelled(bits: Iterable[Array], points: int) -> Array:
    """The number of ones, where they lie together on the ring; otherwise `points + 1`."""
    return np.asarray(_labels(points).take(_codes(bits, points)))


def necklaces(bits: Iterable[Array]) -> Array:
    """Which of the 36 patterns of eight points it is, uniform or not."""
    return np.asarray(_NECKLACES.take(_codes(bits, 8)))


def _codes(bits: Iterable[Array], points: int) -> Array:
    first, *others = bits
    codes: Array = first.astype(np.uint8 if points <= 8 else np.uint16)
    for bit in others:
        codes += codes
        codes += bit
    return codes


@cache
def _labels(points: int) -> Array:
    labels = np.full(1 << points, points + 1, np.uint8)
    for ones in range(points + 1):
        for turn in range(points):
            run = (1 << ones) - 1 << turn
            labels[(run | run >> points) & (1 << points) - 1] = ones
    return labels

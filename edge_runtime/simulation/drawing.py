"""The random fields and strokes that everything synthetic is made of."""

import cv2
import numpy as np
from numpy.random import Generator

from edge_runtime.domain.arrays import Array

SUBPIXEL_BITS = 4


def clouds(rng: Generator, shape: tuple[int, ...], grain: float) -> Array:
    """Smooth noise of about unit variance, whose features are `grain` pixels wide."""
    height, width = shape
    knots = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return cv2.resize(knots, (width, height), interpolation=cv2.INTER_CUBIC)


def blur(field: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(field, (0, 0), sigma)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def scatter(rng: Generator, count: int, spread: float) -> Array:
    """Points around the origin, with `spread` as the standard deviation on each axis."""
    return spread * (rng.standard_normal(count) + 1j * rng.standard_normal(count))


def anywhere(rng: Generator, shape: tuple[int, ...]) -> complex:
    return complex(rng.uniform(0, shape[1]), rng.uniform(0, shape[0]))


def wander(rng: Generator, start: complex, heading: float, length: float, bend: float) -> Array:
    """A path of 24 points whose heading drifts by about `bend` radians."""
    turns = np.convolve(rng.standard_normal(27), np.ones(4) / 2, "valid")
    headings = heading + bend * np.cumsum(turns) / 10
    return np.asarray(start + np.cumsum(np.exp(1j * headings)) * length / 24)


def arc(start: complex, control: complex, end: complex, points: int) -> Array:
    """A path from `start` to `end` that bends towards `control`: a quadratic Bezier curve."""
    along = np.linspace(0, 1, points)
    return np.asarray((1 - along) ** 2 * start + 2 * along * (1 - along) * control + along**2 * end)


def stroke(canvas: Array, path: Array, level: float, width: float) -> None:
    points, thickness = [_fixed_point(path)], max(1, round(width))
    cv2.polylines(canvas, points, False, (level,), thickness, cv2.LINE_AA, SUBPIXEL_BITS)


def fill(canvas: Array, outline: Array, level: float) -> None:
    cv2.fillPoly(canvas, [_fixed_point(outline)], (level,), cv2.LINE_AA, SUBPIXEL_BITS)


def capsule(start: complex, end: complex, start_radius: float, end_radius: float) -> Array:
    """The outline of a tapered rod with round ends."""
    cap = np.exp(1j * (np.angle(end - start) + np.linspace(-np.pi / 2, np.pi / 2, 9)))
    return np.concatenate([end + end_radius * cap, start - start_radius * cap])


def _fixed_point(points: Array) -> Array:
    pairs = np.asarray(points, np.complex128).reshape(-1, 1).view(np.float64)
    return np.rint(pairs * (1 << SUBPIXEL_BITS)).astype(np.int32)

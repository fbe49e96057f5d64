"""What a rig adds to a hand: clutter behind it, uneven light, a dirty window, a noisy sensor."""

import cv2
import numpy as np
from numpy.random import Generator

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.simulation.drawing import (
    anywhere,
    blur,
    capsule,
    clouds,
    fill,
    log_uniform,
    scatter,
    stroke,
    wander,
)
from edge_runtime.simulation.hand import PosedHand


def place(
    rng: Generator,
    hand: PosedHand,
    shape: tuple[int, ...],
    centre: complex,
    span: complex,
    tilt: float,
) -> tuple[Array, Array]:
    """The hand's layers (0 to 1) and landmarks in a frame. `span` gives its size and its turn."""
    left, _, right, wrist = hand.landmarks
    middle, own_span = (left + right) / 4 + wrist / 2, abs(right - left)
    corners = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    squeeze, lean = scatter(rng, 2, tilt)
    seen = (corners + squeeze / 2 * corners.conj()) / (1 + (lean.conj() * corners).real / 2)
    homography = cv2.getPerspectiveTransform(
        _pairs(middle + own_span * corners), _pairs(centre + span * seen)
    )
    shrink = own_span / abs(span)
    layers = blur(hand.layers, 0.35 * shrink) if shrink > 1.5 else hand.layers
    layers = cv2.warpPerspective(layers, homography, (shape[1], shape[0]))
    landmarks = cv2.perspectiveTransform(_pairs(hand.landmarks)[None], homography)
    return layers / np.float32(255), landmarks.view(np.complex64).ravel()


def clutter(rng: Generator, shape: tuple[int, ...]) -> Array:
    """Boxes, rods, cables and stripes, from 0 to 1."""
    size = max(shape)
    canvas = np.full(shape, rng.uniform(0, 140), np.uint8)
    for _ in range(int(log_uniform(rng, 1, 40))):
        at, reach = anywhere(rng, shape), size * log_uniform(rng, 0.03, 0.5)
        level, axis = 255 * rng.random() ** 2, np.exp(2j * np.pi * rng.random())
        match rng.integers(5):
            case 0:
                box = np.array([-1, 1, 1, -1]) + 1j * rng.random() * np.array([-1, -1, 1, 1])
                fill(canvas, at + reach * axis * box, level)
            case 1:
                radii = reach * rng.uniform(0.1, 0.8) * rng.uniform(0.7, 1, 2)
                fill(canvas, capsule(at, at + reach * axis * rng.uniform(0.1, 2), *radii), level)
            case 2:
                fill(canvas, at + scatter(rng, int(rng.integers(3, 7)), reach / 2), level)
            case 3:
                cable = wander(rng, at, float(np.angle(axis)), 3 * reach, 1.5)
                stroke(canvas, cable, level, size * log_uniform(rng, 0.005, 0.04))
            case _:
                pitch = size * log_uniform(rng, 0.02, 0.12)
                for row in range(rng.integers(2, 12)):
                    stripe = at + axis * (np.array([0, reach]) + 1j * row * pitch)
                    stroke(canvas, stripe, level, pitch / 2)
    texture = clouds(rng, shape, size * log_uniform(rng, 0.015, 0.3)) * rng.uniform(0, 0.4)
    return blur(canvas / np.float32(255), size * log_uniform(rng, 0.003, 0.02)) * np.exp(texture)


def spotlight(shape: tuple[int, ...], centre: complex, radius: float) -> Array:
    rows = ((np.arange(shape[0], dtype=np.float32) - centre.imag) / radius) ** 2
    columns = ((np.arange(shape[1], dtype=np.float32) - centre.real) / radius) ** 2
    return np.asarray((1 + rows[:, None] + columns) ** -2, np.float32)


def specks(rng: Generator, shape: tuple[int, ...], count: int, radius: float) -> Array:
    """The share of light that a window lets through, with dust of about `radius` pixels on it."""
    dust = np.zeros(shape, np.uint8)
    for _ in range(count):
        at, size = anywhere(rng, shape), radius * rng.uniform(0.6, 1.4)
        outline = capsule(at, at + scatter(rng, 1, 0.4 * size)[0], size, size)
        fill(dust, outline, rng.uniform(130, 255))
    softened = blur(dust / np.float32(255), max(0.4, radius * rng.uniform(0.05, 0.7)))
    return 1 - log_uniform(rng, 0.05, 0.9) * softened


def scratches(rng: Generator, shape: tuple[int, ...], count: int, width: float) -> Array:
    """The share of light that a window lets through, with hairs and scratches on it."""
    marks = np.zeros(shape, np.uint8)
    for _ in range(count):
        length = max(shape) * rng.uniform(0.15, 0.8)
        path = wander(rng, anywhere(rng, shape), rng.uniform(0, 2 * np.pi), length, rng.random())
        stroke(marks, path, rng.uniform(130, 255), width)
    return 1 - log_uniform(rng, 0.15, 0.8) * blur(marks / np.float32(255), 0.5 * width)


def expose(rng: Generator, light: Array, focus: float, noise: float) -> Image:
    """Record light (1 is white) through a blur of `focus` pixels, with `noise` grey levels."""
    levels = 255 * blur(light, focus) + noise * rng.standard_normal(light.shape, np.float32)
    return np.asarray(np.clip(levels + 0.5, 0, 255), np.uint8)


def _pairs(points: Array) -> Array:
    return points.astype(np.complex64)[:, None].view(np.float32)

"""What makes a synthetic palm one person's: its veins, creases and mottling."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from edge_runtime.domain.arrays import Array
from edge_runtime.simulation.drawing import (
    anywhere,
    arc,
    blur,
    clouds,
    log_uniform,
    scatter,
    stroke,
    wander,
)

PIXELS_PER_SPAN = 85
SHAPE = (256, 256)
ORIGIN = 128 + 40j

# Start, control and end points of the heart, head and life lines of a right hand, in spans.
PRINCIPAL_LINES = np.array(
    [
        [-1.0 + 0.62j, 0.0 + 0.60j, 0.45 + 0.12j],
        [1.0 + 0.52j, 0.2 + 0.60j, -0.60 + 1.20j],
        [1.0 + 0.58j, -0.1 + 0.80j, 0.15 + 2.10j],
    ]
)


@dataclass(frozen=True)
class Skin:
    """Layers of light absorption, each of unit variance. Wavelength and pose set their mix."""

    veins: Array
    creases: Array
    mottling: Array

    @classmethod
    def random(cls, rng: Generator) -> "Skin":
        layers = _veins(rng), _creases(rng), _mottling(rng)
        return cls(*((layer - layer.mean()) / layer.std() for layer in layers))

    def absorption(self, veins: float, creases: float, mottling: float) -> Array:
        return veins * self.veins + creases * self.creases + mottling * self.mottling


def _veins(rng: Generator) -> Array:
    """Branching vessels at three depths. Tissue scatters light, so the deeper are more blurred."""
    total = np.zeros(SHAPE, np.float32)
    density = rng.uniform(0.5, 1.4)
    for trunks, width, depth in ((5, 7.0, 3.6), (8, 3.5, 2.0), (13, 2.0, 1.2)):
        layer = np.zeros(SHAPE, np.uint8)
        for _ in range(round(trunks * density)):
            heading = rng.normal(np.pi / 2, 0.7) + np.pi * rng.integers(2)
            _grow(rng, layer, anywhere(rng, SHAPE), heading, width * rng.uniform(0.7, 1.3), 2)
        surfacing = np.clip(0.8 + 0.45 * clouds(rng, SHAPE, 28), 0, None)
        faded = blur(layer.astype(np.float32), depth * rng.uniform(0.7, 1.3)) * surfacing
        total += rng.uniform(0.5, 1) * faded
    return total


def _grow(
    rng: Generator, layer: Array, start: complex, heading: float, width: float, forks: int
) -> None:
    path = wander(rng, start, heading, rng.uniform(25, 55) * (1 + forks), rng.uniform(0.8, 2.4))
    stroke(layer, path, rng.uniform(140, 255), width)
    for fork in rng.integers(1, len(path), rng.integers(1, 3) if forks else 0):
        away = np.angle(path[fork] - path[fork - 1]) + rng.choice([-1, 1]) * rng.uniform(0.4, 1.3)
        _grow(rng, layer, path[fork], away, width * 0.75, forks - 1)


def _creases(rng: Generator) -> Array:
    layer = np.zeros(SHAPE, np.uint8)
    grain = rng.uniform(0, np.pi, 2)
    for _ in range(rng.integers(80, 400)):
        heading = rng.normal(rng.choice(grain), 0.35)
        wrinkle = wander(rng, anywhere(rng, SHAPE), heading, log_uniform(rng, 8, 60), 0.3)
        stroke(layer, wrinkle, log_uniform(rng, 25, 150), 1)
    for line in PRINCIPAL_LINES:
        start, control, end = ORIGIN + PIXELS_PER_SPAN * (line + scatter(rng, 3, 0.11))
        curve = arc(start, control, end, 24)
        stroke(layer, curve + scatter(rng, 24, 0.4), rng.uniform(100, 255), rng.uniform(1, 1.9))
    depth = np.clip(1 + 0.4 * clouds(rng, SHAPE, 22), 0, None)
    return blur(layer.astype(np.float32), rng.uniform(0.6, 1.2)) * depth


def _mottling(rng: Generator) -> Array:
    """Fat and capillaries: blotches at every scale."""
    octaves = (
        rng.uniform(0.4, 1) * grain**0.55 * clouds(rng, SHAPE, grain) for grain in (2, 4, 8, 16)
    )
    return np.asarray(sum(octaves), np.float32)

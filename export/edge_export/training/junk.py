"""Things that are no palm, for both networks to turn down."""

import cv2
import numpy as np
from numpy.random import Generator

from edge_runtime.domain.arrays import Array
from edge_runtime.simulation import rig
from edge_runtime.simulation.drawing import blur, capsule, clouds, fill, log_uniform, scatter


def pattern(rng: Generator, size: int) -> Array:
    """A square of light, from 0 to about 1: clutter, noise, cloth, print, a face and so on."""
    kinds = (*MATERIALS, _noise, _collage, _collage, _face, _face, _face)
    kind = kinds[rng.integers(len(kinds))]
    field = _standardised(kind(rng, size))
    field += log_uniform(rng, 0.02, 0.3) * clouds(rng, field.shape, log_uniform(rng, 2, 10))
    field += rng.uniform(0, 0.6) * clouds(rng, field.shape, size * rng.uniform(0.1, 0.5))
    contrast = log_uniform(rng, 0.15 if kind is _face else 0.05, 0.7)
    return np.exp(field * contrast) * rng.uniform(0.2, 0.6)


def _clutter(rng: Generator, size: int) -> Array:
    return rig.clutter(rng, (size, size)) + rig.clutter(rng, (size, size))


def _noise(rng: Generator, size: int) -> Array:
    grains = rng.uniform(1, 4) * 2.0 ** np.arange(rng.integers(1, 5))
    slope = rng.uniform(-0.3, 0.6)
    return np.asarray(sum(clouds(rng, (size, size), grain) * grain**slope for grain in grains))


def _cloth(rng: Generator, size: int) -> Array:
    pixels = np.arange(size) + 1j * np.arange(size)[:, None]
    phase = pixels * log_uniform(rng, 0.15, 1.5) * np.exp(2j * np.pi * rng.random())
    ripple = rng.uniform(0, 2) * clouds(rng, pixels.shape, 30)
    weave = np.sin(phase.real + ripple) + rng.integers(2) * np.sin(phase.imag + ripple)
    return np.asarray(
        np.tanh(weave * rng.uniform(0.5, 4)) + rng.random() * clouds(rng, pixels.shape, 4)
    )


def _blotches(rng: Generator, size: int) -> Array:
    return np.tanh(rng.uniform(1, 6) * clouds(rng, (size, size), log_uniform(rng, 4, 30)))


def _crumples(rng: Generator, size: int) -> Array:
    """A rough surface under slanting light: foil, leaves, bread, hair."""
    grain, stretch = log_uniform(rng, 6, 40), int(rng.choice([1, 1, 3, 8]))
    shape = (size // stretch, size)
    height = sum(np.abs(clouds(rng, shape, grain / octave)) / octave for octave in (1, 2, 4))
    surface = np.rot90(cv2.resize(np.asarray(height), (size, size)), int(rng.integers(4)))
    return np.asarray(np.gradient(surface, axis=1) * grain * rng.random() + surface * rng.normal())


def _print(rng: Generator, size: int) -> Array:
    page, pitch = np.zeros((size, size), np.uint8), int(rng.integers(8, 50))
    for row in range(pitch, size + pitch, pitch):
        text = "".join(map(chr, rng.integers(48, 123, 24)))
        cv2.putText(page, text, (0, row), cv2.FONT_HERSHEY_SIMPLEX, pitch / 32, (255,))
    return np.asarray(np.rot90(page, int(rng.integers(4))) * rng.choice([-1.0, 1.0]))


def _grain(rng: Generator, size: int) -> Array:
    """Wood, brushed metal, corduroy: all lines run one way."""
    streaks = _noise(rng, size)[: int(size / log_uniform(rng, 4, 24))].astype(np.float32)
    return np.rot90(cv2.resize(streaks, (size, size)), int(rng.integers(2)))


MATERIALS = (_clutter, _noise, _cloth, _blotches, _print, _crumples, _grain)


def _collage(rng: Generator, size: int) -> Array:
    """Shaded objects of several materials, one before another."""
    scene = np.zeros((size, size), np.float32)
    for _ in range(rng.integers(1, 4)):
        surface = _standardised(MATERIALS[rng.integers(len(MATERIALS))](rng, size))
        body = np.zeros((size, size), np.uint8)
        for _ in range(rng.integers(1, 4)):
            start, end = size / 2 * (1 + 1j) + scatter(rng, 2, 0.22 * size)
            fill(body, capsule(start, end, *size * rng.uniform(0.05, 0.3, 2)), 255)
        opacity = body / np.float32(255)
        lit = rng.uniform(0, 1) + blur(opacity, 0.05 * size) + log_uniform(rng, 0.02, 0.4) * surface
        scene += (lit - scene) * opacity
    return scene


def _standardised(field: Array) -> Array:
    return np.asarray((field - field.mean()) / (field.std() + 1e-6), np.float32)


def _face(rng: Generator, size: int) -> Array:
    """A door's camera sees many faces, and they too are skin."""
    canvas = (rig.clutter(rng, (size, size)) * 200 * rng.random()).clip(0, 255).astype(np.uint8)
    centre = size / 2 * (1 + 1j) + scatter(rng, 1, 0.05 * size)[0]
    scale = size * log_uniform(rng, 0.15, 0.55) * np.exp(1j * rng.normal(0, 0.15))

    def feature(start: complex, end: complex, radius: float, level: float) -> None:
        ends = centre + scale * (np.array([start, end]) + scatter(rng, 2, 0.03))
        width = abs(scale) * radius * rng.uniform(0.8, 1.2)
        fill(canvas, capsule(ends[0], ends[1], width, width), level)

    feature(-0.8 + 2.1j, 0.8 + 2.1j, 0.8, rng.uniform(10, 255))  # shoulders
    feature(0.5j, 1.3j, 0.5, rng.uniform(120, 190))  # neck
    feature(-0.5j, 1j * rng.uniform(-0.4, 0.4), 0.9, rng.uniform(10, 190))  # hair
    feature(-0.2j, 0.4j, 0.8, 190)
    feature(-0.1j, 0.25j, 0.08, rng.uniform(190, 240))  # nose
    feature(-0.13 + 0.36j, 0.13 + 0.36j, 0.05, rng.uniform(70, 160))
    feature(-0.27 + 0.68j, 0.27 + 0.68j, 0.06, rng.uniform(60, 160))  # mouth
    for side in (-1, 1):
        feature(side * 0.25 - 0.15j, side * 0.5 - 0.15j, 0.15, rng.uniform(130, 180))
        feature(side * 0.3 - 0.12j, side * 0.46 - 0.12j, 0.06, rng.uniform(20, 110))  # eye
        feature(side * 0.18 - 0.35j, side * 0.6 - 0.35j, 0.04, rng.uniform(40, 160))  # brow
    for _ in range(rng.integers(0, 12)):  # strands, wrinkles, spectacles
        at = complex(scatter(rng, 1, 0.6)[0])
        feature(at, at + scatter(rng, 1, 0.3)[0], 0.025, rng.uniform(60, 230))
    shading = np.exp(0.12 * clouds(rng, canvas.shape, abs(scale) * rng.uniform(0.15, 0.5)))
    return np.asarray(np.log(blur(canvas.astype(np.float32), rng.uniform(0.6, 2)) * shading + 20))

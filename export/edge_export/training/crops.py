"""Pairs of synthetic crops of one palm with known correspondence, for the descriptor."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from edge_export.training import junk
from edge_runtime.domain.arrays import Array, Arrays, Image
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.poses import MIDDLE
from edge_runtime.modalities.palm.prepare import prepare
from edge_runtime.simulation import rig, skin
from edge_runtime.simulation.drawing import (
    anywhere,
    blur,
    clouds,
    log_uniform,
    scatter,
    stroke,
    wander,
)

SHAPE = (CROP_SIZE, CROP_SIZE)
PIXELS = (np.arange(CROP_SIZE) + 1j * np.arange(CROP_SIZE)[:, None] - MIDDLE).astype(np.complex64)
DIRTY_SHARE = 0.35
BLURRED_BEYOND = 4.0  # pixels of Gaussian blur: fine veins are gone


class Crops:
    """Draws `palms` skins once, then photographs them in endless ways."""

    def __init__(self, rng: Generator, palms: int, enhance: Callable[[Image], Array]) -> None:
        self._skins = [skin.Skin.random(rng) for _ in range(palms)]
        self._enhance = enhance

    def batch(self, rng: Generator, pairs: int) -> Arrays:
        """First views, second views, then a few blurred palms and a few things that are no palm.

        A point p of a first view, measured from its middle, lies at `a p + b conj(p) + c` in the
        second, where (a, b, c) is the pair's row of `motion`.
        """
        # The whole batch shares these two, so that only what is a person's own tells palms apart.
        anatomy, window = self._anatomy(rng), _window(rng)
        firsts, seconds, motions = zip(
            *(self._pair(rng, anatomy) for _ in range(pairs)), strict=True
        )
        blurred = [self._blurred(rng) for _ in range(pairs // 8)]
        others = [junk.pattern(rng, CROP_SIZE) for _ in range(pairs // 2)]
        lights = [*firsts, *seconds, *blurred, *others]
        is_dirty = rng.random(len(lights)) < DIRTY_SHARE
        crops = [
            _photograph(rng, light * window if dirty else light)
            for light, dirty in zip(lights, is_dirty, strict=True)
        ]
        return {
            "image": np.stack([prepare(crop, self._enhance) for crop in crops]).transpose(
                0, 3, 1, 2
            ),
            "motion": np.array(motions, np.complex64),
            "is_dirty": is_dirty,
            "verdict": np.repeat([0, 1, 2], [2 * pairs, len(blurred), len(others)]),
        }

    def _pair(self, rng: Generator, anatomy: Array) -> tuple[Array, Array, Array]:
        palm, mix, on_skin = self._any_skin(rng), _mix(rng), _framing(rng)
        turn = np.exp(complex(rng.normal(0, 0.06), rng.normal(0, 0.16)))
        squeeze, shift = scatter(rng, 1, 0.03)[0], scatter(rng, 1, 11)[0]
        moved = PIXELS - shift
        unmoved = (turn.conjugate() * moved - squeeze * moved.conj()) / (
            abs(turn) ** 2 - abs(squeeze) ** 2
        )
        offset = complex(*skin.SHAPE) / 2 + scatter(rng, 1, 1)[0]
        prominence = float(mix[0]) * rng.uniform(0, 1.5)
        first, second = (
            _light(rng, palm, mix, on_skin(points))
            * (1 - prominence * _sample(anatomy, points + offset))
            for points in (PIXELS, unmoved)
        )
        return first, second, np.array([turn, squeeze, shift])

    def _anatomy(self, rng: Generator) -> Array:
        """Broad folds and vessels, such as real strangers have in common."""
        broad = blur(self._any_skin(rng).absorption(1, 1.5, 0), rng.uniform(1.5, 4))
        return np.asarray(broad / broad.std() + rng.uniform(0, 1.5) * clouds(rng, skin.SHAPE, 25))

    def _blurred(self, rng: Generator) -> Array:
        light = _light(rng, self._any_skin(rng), _mix(rng), _framing(rng)(PIXELS))
        return blur(light, BLURRED_BEYOND * rng.uniform(1, 2.5))

    def _any_skin(self, rng: Generator) -> skin.Skin:
        return self._skins[rng.integers(len(self._skins))]


def _light(rng: Generator, palm: skin.Skin, mix: Array, points: Array) -> Array:
    """What a palm sends to the camera on one day: only `mix` and the skin carry over."""
    today = mix * np.exp(rng.normal(0, (0.45, 0.35, 0.25)))  # cold hands show fewer veins
    stretch = rng.uniform(0, 0.9) * (clouds(rng, SHAPE, 40) + 1j * clouds(rng, SHAPE, 40))
    shade = _sample(palm.absorption(*today.tolist()), points + stretch)
    contrast = float(mix[0])
    shade *= 1 + rng.uniform(0, 0.3) * clouds(rng, SHAPE, 30)
    shade += rng.uniform(0, 0.15) * clouds(rng, SHAPE, 70)
    shade += contrast * rng.uniform(0, 2) * clouds(rng, SHAPE, rng.uniform(14, 36))
    shade += contrast * rng.uniform(0, 0.5) * clouds(rng, SHAPE, log_uniform(rng, 2, 12))
    if rng.random() < 0.5:
        shade += contrast * _folds(rng)
    if rng.random() < 0.15:
        shade += contrast * _ripples(rng)
    if rng.random() < 0.2:
        shade += _edge(rng)
    return np.exp(-shade) * rng.uniform(0.2, 0.75)


def _sample(layer: Array, points: Array) -> Array:
    x, y = points.real.astype(np.float32), points.imag.astype(np.float32)
    return cv2.remap(layer, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _mix(rng: Generator) -> Array:
    """How strongly one sensor shows one person's veins, creases and mottling."""
    veins = log_uniform(rng, 0.01, 0.07)
    creases = log_uniform(rng, 0.25, 1.4) * (-0.6 if rng.random() < 0.2 else 1)  # some glint
    return np.asarray(veins * np.array([1, creases, log_uniform(rng, 0.25, 1.1)]))


def _framing(rng: Generator) -> Callable[[Array], Array]:
    """A random way to lay a crop on a skin."""
    centre = complex(*skin.SHAPE) / 2 + scatter(rng, 1, 15)[0]
    step = np.exp(complex(rng.normal(0, 0.18), rng.uniform(0, 2 * np.pi)))
    mirrored = rng.random() < 0.5
    return lambda points: centre + step * (points.conj() if mirrored else points)


def _folds(rng: Generator) -> Array:
    """Wrinkles and their shadows, which come and go with the pose."""
    canvas = np.zeros(SHAPE, np.uint8)
    heading = rng.uniform(0, np.pi)
    for _ in range(rng.integers(1, 9)):
        path = wander(rng, anywhere(rng, SHAPE), rng.normal(heading, 0.3), rng.uniform(20, 90), 0.3)
        stroke(canvas, path, rng.uniform(80, 255), rng.uniform(1, 3))
    folds = blur(canvas / np.float32(255), log_uniform(rng, 0.7, 3))
    glints = np.roll(folds, rng.integers(-3, 4, 2), (0, 1)) * rng.random()
    return (folds - glints) * rng.uniform(1, 4)


def _ripples(rng: Generator) -> Array:
    """Patches of fine parallel wrinkles, as slack skin shows under grazing light."""
    streaks = cv2.resize(rng.standard_normal((rng.integers(8, 24), 96), np.float32), (192, 192))
    turn = cv2.getRotationMatrix2D((96, 96), rng.uniform(0, 180), rng.uniform(0.95, 1.3))
    turn[:, 2] -= 32
    patches = np.clip(clouds(rng, SHAPE, 50), 0, None)
    return np.asarray(cv2.warpAffine(streaks, turn, SHAPE) * patches * rng.uniform(0.3, 1.5))


def _edge(rng: Generator) -> Array:
    """A gap between fingers, or the side of the hand, that reaches into the crop."""
    radius = log_uniform(rng, 8, 200)
    centre = (radius + rng.uniform(45, 70)) * np.exp(2j * np.pi * rng.random())
    gap = np.abs(PIXELS - complex(centre)) < radius
    return rng.uniform(0.3, 2) * blur(gap.astype(np.float32), rng.uniform(1, 5))


def _window(rng: Generator) -> Array:
    window = np.ones(SHAPE, np.float32)
    kind = rng.random()
    if kind < 0.85:
        radius = log_uniform(rng, 0.7, 6)
        window *= rig.specks(rng, SHAPE, int(log_uniform(rng, 4, 200 / radius)), radius)
    if kind > 0.65:
        window *= rig.scratches(rng, SHAPE, int(rng.integers(1, 8)), log_uniform(rng, 1, 3))
    return window if rng.random() < 0.8 else 2 - window  # dirt may also catch the light


def _photograph(rng: Generator, light: Array) -> Image:
    crop = rig.expose(rng, light, log_uniform(rng, 0.3, 1.5), log_uniform(rng, 0.3, 2.2))
    lowest_quality = 75
    if rng.random() < 0.25:  # some rigs stretch their crops' contrast, and can then compress harder
        crop = cv2.normalize(crop, crop, rng.uniform(0, 50), rng.uniform(170, 255), cv2.NORM_MINMAX)
        lowest_quality = 45
    if rng.random() < 0.5:
        quality = int(rng.integers(lowest_quality, 98))
        _, jpeg = cv2.imencode(".jpg", crop, [cv2.IMWRITE_JPEG_QUALITY, quality])
        crop = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
    return blur(crop, rng.uniform(0.3, 0.7)) if rng.random() < 0.5 else crop

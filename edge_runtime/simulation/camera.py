"""A simulated near-infrared camera, to which numbered synthetic people show their hands."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.simulation import rig
from edge_runtime.simulation.drawing import scatter
from edge_runtime.simulation.hand import Hand

SHAPE = (576, 768)
SPAN = 0.2  # of the frame's height, at the usual distance
PIXELS_PER_SPAN = 100
FRAMES_PER_VISIT = 8
FRAMES_BETWEEN = 16


def hand_of(person: int, *, is_right: bool = True) -> Hand:
    """The same number always gives the same hand."""
    return Hand.random(np.random.default_rng([person, is_right]), is_right=is_right)


def visit(hand: Hand, seed: int, frames: int, shape: tuple[int, int] = SHAPE) -> Iterator[Image]:
    """One presentation: a pose that `seed` picks, drifting a little from frame to frame."""
    rng = np.random.default_rng(seed)
    posed = hand.pose(rng, rng.uniform(0.2, 0.9), rng.uniform(0, 0.15), PIXELS_PER_SPAN)
    span = SPAN * shape[0] * np.exp(complex(rng.normal(0, 0.07), rng.normal(0, 0.3)))
    centre = complex(0.5 * shape[1], 0.6 * shape[0]) + scatter(rng, 1, 0.03 * shape[0])[0]
    lamp = rig.spotlight(shape, complex(shape[1], shape[0]) / 2, 1.2 * shape[0])
    for _ in range(frames):
        centre += scatter(rng, 1, 0.006 * shape[0])[0]
        layers, _ = rig.place(rng, posed, shape, centre, span, tilt=0.02)
        light = layers[..., 0] * lamp + _room(shape) * (1 - layers[..., 1])
        yield rig.expose(rng, light, focus=0.7, noise=1.2)


def photograph(hand: Hand, seed: int, shape: tuple[int, int] = SHAPE) -> Image:
    return next(visit(hand, seed, 1, shape))


def close_up(hand: Hand, seed: int) -> Image:
    """Just the palm, as from a rig that delivers crops. It is far quicker than a whole frame."""
    rng = np.random.default_rng(seed)
    top, left = rng.integers(50, 66, size=2)
    absorption = hand.skin.absorption(0.03, 0.015, 0.012)[top : top + 128, left : left + 128]
    return rig.expose(rng, 0.5 * np.exp(-absorption), focus=0.7, noise=1.2)


def empty_frame(seed: int, shape: tuple[int, int] = SHAPE) -> Image:
    return rig.expose(np.random.default_rng(seed), _room(shape), focus=0.7, noise=1.2)


def queue(people: Iterable[int]) -> Iterator[Image]:
    """People come one after another, with nobody in view between them."""
    for turn, person in enumerate(people):
        yield from visit(hand_of(person), 1000 + turn, FRAMES_PER_VISIT)
        yield from [empty_frame(turn)] * FRAMES_BETWEEN


@lru_cache(4)
def _room(shape: tuple[int, int]) -> Array:
    return 0.04 + 0.12 * rig.clutter(np.random.default_rng(3), shape)

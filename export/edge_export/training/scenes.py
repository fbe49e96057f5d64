"""Synthetic frames with known landmarks, for the locator."""

import cv2
import numpy as np
from numpy.random import Generator

from edge_export.training import junk
from edge_runtime.domain.arrays import Array, Arrays, Image
from edge_runtime.modalities.palm.locate import VIEW_SIZE, VIEW_SPANS, standardise
from edge_runtime.simulation import rig
from edge_runtime.simulation.drawing import (
    anywhere,
    blur,
    capsule,
    clouds,
    fill,
    log_uniform,
    scatter,
    stroke,
)
from edge_runtime.simulation.hand import Hand, PosedHand

SHAPE = (VIEW_SIZE, VIEW_SIZE)
MIDDLE = (VIEW_SIZE - 1) / 2 * (1 + 1j)
EMPTY_SHARE = 0.22
CLOSE_UP_SHARE = 0.45  # the locator's second look, at a hand that is already nearly upright


class Scenes:
    """Draws `hands` hands once, then photographs them in endless ways."""

    def __init__(self, rng: Generator, hands: int) -> None:
        poses = rng.uniform((-0.3, -0.3), 1, (hands, 2)).clip(0, 1).tolist()  # spread, cupping
        self._hands = [Hand.random(rng).pose(rng, spread, cupping, 32) for spread, cupping in poses]
        self._backdrops = [rig.clutter(rng, (128, 128)) for _ in range(hands)]

    def batch(self, rng: Generator, size: int) -> Arrays:
        views, landmarks, sides = zip(*(self.scene(rng) for _ in range(size)), strict=True)
        return {
            "image": np.stack([standardise(view) for view in views])[:, None],
            "landmarks": np.array(landmarks, np.complex64),
            "side": np.array(sides, np.float32),
        }

    def scene(self, rng: Generator) -> tuple[Image, Array, int]:
        """A view, its landmarks, and its side: 1 for a right hand, -1 for a left, 0 for none."""
        hand: PosedHand = self._hands[rng.integers(len(self._hands))]
        hand = hand.mirrored() if rng.random() < 0.5 else hand
        close_up = rng.random() < CLOSE_UP_SHARE
        centre, span = _close_up_pose(rng) if close_up else _any_pose(rng)
        layers, landmarks = rig.place(rng, hand, SHAPE, centre, span, rng.uniform(0.02, 0.2))
        side = 1 if hand.is_right else -1
        if rng.random() < EMPTY_SHARE:
            layers, side = _decoy(rng, centre, abs(span)), 0
        lamp = centre + scatter(rng, 1, 0.6 * abs(span))[0]
        light = rig.spotlight(SHAPE, lamp, abs(span) * log_uniform(rng, 1.5, 10))
        light *= np.exp(rng.uniform(0, 0.25) * clouds(rng, SHAPE, abs(span) * rng.uniform(0.6, 2)))
        behind = self._backdrop(rng, layers[..., 1]) * light ** rng.random()
        scene = layers[..., 0] * light + behind * (1 - layers[..., 1])
        if side == 0 and rng.random() < 0.55:
            pattern = _poster(rng) if rng.random() < 0.3 else junk.pattern(rng, VIEW_SIZE)
            scene = np.rot90(pattern, int(rng.integers(4))).copy()
        if rng.random() < 0.25:
            scene *= _aperture(rng, centre, span * 1j ** rng.integers(4), 1.0, 2.2, soft=True)
        if rng.random() < 0.15:
            scene *= rig.specks(rng, SHAPE, int(rng.integers(5, 60)), rng.uniform(0.3, 1))
        scene = (scene * log_uniform(rng, 0.3, 2.6)) ** rng.uniform(0.55, 1.4) + rng.uniform(
            0, 0.07
        )
        view = rig.expose(rng, scene, log_uniform(rng, 0.25, 1), log_uniform(rng, 0.2, 3))
        if close_up and rng.random() < 0.6:
            turn = np.exp(1j * rng.normal(0, 0.4))
            view *= _aperture(rng, centre, span * turn, 1.15, 3.2, soft=False).astype(np.uint8)
        elif not close_up and rng.random() < 0.85:
            _letterbox(rng, view)
        return view, landmarks, side

    def _backdrop(self, rng: Generator, opacity: Array) -> Array:
        top, left = rng.integers(128 - VIEW_SIZE, size=2)
        backdrop: Array = self._backdrops[rng.integers(len(self._backdrops))]
        backdrop = backdrop[top : top + VIEW_SIZE, left : left + VIEW_SIZE]
        backdrop = np.rot90(backdrop, int(rng.integers(4)))
        if rng.random() < 0.15:  # a lit wall close behind the hand, with the hand's shadow on it
            shadow = np.roll(blur(opacity, rng.uniform(1, 3)), rng.integers(-5, 6, 2), (0, 1))
            return (0.4 * backdrop + rng.uniform(0.2, 0.8)) * (1 - rng.uniform(0.2, 0.7) * shadow)
        return backdrop * log_uniform(rng, 0.03, 1.3)


def _close_up_pose(rng: Generator) -> tuple[complex, complex]:
    span = VIEW_SIZE / VIEW_SPANS * np.exp(complex(rng.normal(0, 0.12), rng.normal(0, 0.2)))
    return MIDDLE + 8j + scatter(rng, 1, 3.5)[0], complex(span)


def _any_pose(rng: Generator) -> tuple[complex, complex]:
    span = log_uniform(rng, 6, 46) * np.exp(2j * np.pi * rng.random())
    return MIDDLE + complex(*rng.uniform(-27, 27, 2)), complex(span)


def _decoy(rng: Generator, centre: complex, span: float) -> Array:
    """Layers of something lit and rounded that is no open hand: a fist, a face, a cup."""
    body = np.zeros(SHAPE, np.uint8)
    for _ in range(rng.integers(0, 5)):
        start, end = centre + scatter(rng, 2, 0.7 * span)
        fill(body, capsule(start, end, *span * rng.uniform(0.2, 1.4, 2)), 255)
    opacity = body / np.float32(255)
    shading = blur(opacity, 0.2 * span) * rng.uniform(0.4, 0.8)
    shading *= np.exp(rng.uniform(0, 0.4) * clouds(rng, SHAPE, span * rng.uniform(0.2, 1)))
    shading *= 1 - rng.random() * rig.spotlight(SHAPE, anywhere(rng, SHAPE), 0.5 * span)
    return cv2.merge([(shading * opacity).astype(np.float32), opacity])


def _poster(rng: Generator) -> Array:
    """Dark letters and shapes on a bright wall: the gaps between them can pass for fingers."""
    ink: Array = np.zeros(SHAPE, np.uint8)
    for _ in range(rng.integers(2, 9)):
        at, height = anywhere(rng, SHAPE), log_uniform(rng, 6, 45)
        if rng.random() < 0.3:
            outline = capsule(at, anywhere(rng, SHAPE), 0.6 * height, 0.4 * height)
            fill(ink, outline, rng.uniform(100, 255))
            continue
        for stem in at + np.cumsum(rng.uniform(0.25, 0.7, rng.integers(2, 9))) * height:
            slant = rng.choice([0, 0, 0.3, -0.3]) + 1j
            stroke(ink, stem + height * np.array([0, slant]), 255, height * rng.uniform(0.08, 0.25))
    turn = cv2.getRotationMatrix2D((MIDDLE.real, MIDDLE.imag), rng.normal(0, 25), 1)
    ink = cv2.warpAffine(ink, turn, SHAPE, borderMode=cv2.BORDER_REFLECT)
    wall = rng.uniform(0.3, 0.8) * np.exp(rng.uniform(0, 0.12) * clouds(rng, SHAPE, 40))
    return np.asarray(wall * (1 - rng.uniform(0.3, 0.95) * ink / 255), np.float32)


def _aperture(
    rng: Generator, centre: complex, span: complex, near: float, far: float, *, soft: bool
) -> Array:
    """1 inside a box around the palm, whose sides are `near` to `far` spans away, else 0."""
    left, right, bottom = rng.uniform(near, far, 3)
    top = rng.uniform(near + 0.35, far + 0.6)
    box = np.array([-left - top * 1j, right - top * 1j, right + bottom * 1j, -left + bottom * 1j])
    opening = np.zeros(SHAPE, np.uint8)
    fill(opening, centre + span * box, 255)
    return blur(opening / np.float32(255), rng.uniform(0.5, 4)) if soft else opening > 127


def _letterbox(rng: Generator, view: Image) -> None:
    bar = rng.choice([12, 12, 9, 17, 21])  # as frames from 5:4 to 16:9 leave
    lengthwise = view if rng.random() < 0.75 else view.T
    lengthwise[:bar] = lengthwise[-bar:] = 0

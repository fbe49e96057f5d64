"""A synthetic hand: its build, and how it looks in one pose before any camera sees it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from edge_runtime.domain.arrays import Array
from edge_runtime.simulation import skin
from edge_runtime.simulation.drawing import arc, blur, capsule, clouds, fill, scatter, stroke

# An average right hand, in spans, from the little finger to the thumb.
WEB = np.array([-0.88 + 0.30j, -0.48 + 0.11j, 0.00 - 0.11j, 0.49 - 0.11j, 0.96 - 0.02j])
HEEL = np.array(
    [1.0 + 0.45j, 0.97 + 1.0j, 1.0 + 1.6j, 0.62 + 2.2j, -0.58 + 2.2j, -0.9 + 1.7j, -0.99 + 0.9j]
)
FINGER_LENGTHS = np.array([1.35, 1.75, 1.85, 1.7])
FINGER_FAN = np.array([-1.0, -0.35, 0.05, 0.6])
MOUNDS = np.array([0.6 + 1.55j, -0.6 + 1.45j, 0.65 + 0.2j, 0.0 + 0.1j, -0.6 + 0.35j, 0.0 + 0.9j])
MOUND_RADII = np.array([0.5, 0.4, 0.25, 0.25, 0.25, 0.4])
MOUND_HEIGHTS = np.array([0.22, 0.12, 0.06, 0.06, 0.06, -0.1])

EXTENT = (7.4, 6.0)  # height and width of the drawing, in spans
ORIGIN = 2.6 + 2.5j


@dataclass(frozen=True)
class PosedHand:
    """Brightness and opacity as the two channels of `layers`, fingers up."""

    layers: Array
    landmarks: Array  # left, middle and right finger valley, then the wrist, in pixels
    is_right: bool

    def mirrored(self) -> "PosedHand":
        landmarks = self.layers.shape[1] - 1 - self.landmarks.conj()
        return PosedHand(cv2.flip(self.layers, 1), landmarks[[2, 1, 0, 3]], not self.is_right)


@dataclass(frozen=True)
class Hand:
    skin: skin.Skin
    web: Array
    heel: Array
    finger_lengths: Array
    plumpness: float
    is_right: bool

    @classmethod
    def random(cls, rng: Generator, *, is_right: bool = True) -> "Hand":
        web = WEB + scatter(rng, 5, 0.02) + 1j * rng.normal(0, 0.06) * WEB.real
        heel = HEEL.real * rng.normal(1.03, 0.09) + 1j * HEEL.imag * rng.normal(0.98, 0.08)
        lengths = FINGER_LENGTHS * rng.normal(1, 0.1) * rng.normal(1, 0.04, 4)
        heel += scatter(rng, len(heel), 0.04)
        return cls(skin.Skin.random(rng), web, heel, lengths, rng.uniform(0.78, 1.04), is_right)

    def pose(
        self, rng: Generator, spread: float, cupping: float, pixels_per_span: float
    ) -> PosedHand:
        """Draw the hand with `spread` from 0 (closed) to 1, and `cupping` from 0 (flat) to 1."""
        sheet = _Sheet(pixels_per_span)
        sheet.part(np.concatenate([self.web, self.heel]))
        self._draw_arm(rng, sheet)
        self._draw_fingers(rng, sheet, spread)
        self._draw_thumb(rng, sheet, spread)
        _draw_folds(rng, sheet, cupping)
        opacity = np.clip(
            blur(sheet.body / np.float32(255), 0.03 * pixels_per_span) * 2 - 0.5, 0, 1
        )
        brightness = _shade(rng, sheet, cupping) * self._reflectance(rng, sheet)
        layers = cv2.convertScaleAbs(cv2.merge([brightness * opacity * 0.7, opacity]), alpha=255)
        posed = PosedHand(layers, sheet.pixels(np.append(self.web[1:4], self._wrist)), True)
        return posed if self.is_right else posed.mirrored()

    @property
    def _wrist(self) -> complex:
        return complex(self.heel[3:5].mean())

    def _draw_arm(self, rng: Generator, sheet: "_Sheet") -> None:
        radius = abs(self.heel[3] - self.heel[4]) / 2 * rng.uniform(0.85, 1.05)
        length = rng.uniform(0.1, 1) if rng.random() < 0.25 else 4  # short: lost in a dark sleeve
        elbow = self._wrist + length * 1j * np.exp(1j * rng.normal(0, 0.3))
        sheet.part(capsule(self._wrist - 0.3j, elbow, radius, radius * (1 + 0.08 * length)))
        for drop in rng.uniform(-0.05, 0.25, 2):
            sheet.crease(self.heel[3:5] + 1j * drop, rng.uniform(0, 200))

    def _draw_fingers(self, rng: Generator, sheet: "_Sheet", spread: float) -> None:
        fan = FINGER_FAN * (0.62 * spread - 0.07) + rng.normal(0, 0.01 + 0.07 * spread, 4)
        directions = -1j * np.exp(1j * (np.sort(fan) if spread > 0.2 else fan))
        directions *= np.exp(1j * rng.normal(0, 0.06))
        bases = (self.web[:-1] + self.web[1:]) / 2
        radii = np.diff(self.web.real) / 2 * self.plumpness
        lengths = self.finger_lengths * rng.uniform(0.8, 1.1)
        for base, direction, radius, length in zip(bases, directions, radii, lengths, strict=True):
            tip = base + direction * (length - radius)
            sheet.part(capsule(base, tip, radius, radius * rng.uniform(0.7, 0.9)))
            for joint in (0.0, 0.33, 0.65):
                across = direction * (joint * length + np.array([-1j, 1j]) * radius)
                sheet.crease(base + across, rng.uniform(30, 255))
        for valley, left, right in zip(self.web[1:4], directions, directions[1:], strict=False):
            sheet.seam(valley + (left + right) / 2 * np.array([0.02, 1.7]))

    def _draw_thumb(self, rng: Generator, sheet: "_Sheet", spread: float) -> None:
        swing = np.clip(rng.normal(0.4 + 0.55 * spread, 0.18), 0.25, 1.2)
        joint, radius = self._wrist + 0.5 - 0.5j, rng.uniform(0.42, 0.52)
        for length, next_radius in ((0.9, 0.3), (0.65, 0.24), (0.45, 0.19)):
            end = joint - 1j * np.exp(1j * swing) * length * rng.uniform(0.85, 1.15)
            sheet.part(capsule(joint, end, radius, next_radius * self.plumpness**0.5))
            if next_radius == 0.3:
                sheet.part(np.array([joint, end, self.heel[0] + rng.uniform(0.1, 0.5) * 1j]))
            joint, radius = end, next_radius
            swing = max(0.0, swing + rng.normal(0.3 * spread - 0.2, 0.2))
        sheet.seam(np.array([self.web[4] - 0.5j, self.heel[0], self.heel[0] - 0.05 + 0.35j]))

    def _reflectance(self, rng: Generator, sheet: "_Sheet") -> Array:
        zoom = sheet.pixels_per_span / skin.PIXELS_PER_SPAN
        mix = rng.uniform((0.02, 0.008, 0.008), (0.04, 0.025, 0.016))
        absorption = self.skin.absorption(*mix.tolist())
        shift = ORIGIN * sheet.pixels_per_span - skin.ORIGIN * zoom
        absorption = cv2.warpAffine(
            blur(absorption, 0.4 / zoom),
            np.array([[zoom, 0, shift.real], [0, zoom, shift.imag]]),
            sheet.body.shape[::-1],
            borderMode=cv2.BORDER_REFLECT,
        )
        creases = blur(sheet.creases / np.float32(255), 0.025 * sheet.pixels_per_span)
        return np.exp(-absorption - rng.uniform(0.05, 0.4) * creases)


class _Sheet:
    """Canvases that are drawn on in spans."""

    def __init__(self, pixels_per_span: float) -> None:
        self.pixels_per_span = pixels_per_span
        shape = tuple(round(side * pixels_per_span) for side in EXTENT)
        self.body, self.seams, self.creases, self.folds = np.zeros((4, *shape), np.uint8)

    def pixels(self, points: Array) -> Array:
        return (points + ORIGIN) * self.pixels_per_span

    def part(self, outline: Array) -> None:
        fill(self.body, self.pixels(outline), 255)

    def seam(self, path: Array) -> None:
        """Mark where two parts may touch, each keeping its own roundness."""
        stroke(self.seams, self.pixels(path), 255, 0.02 * self.pixels_per_span)

    def crease(self, path: Array, depth: float) -> None:
        stroke(self.creases, self.pixels(path), depth, 0.03 * self.pixels_per_span)


def _draw_folds(rng: Generator, sheet: _Sheet, cupping: float) -> None:
    """A plump or cupped palm buckles along its principal lines, and here and there."""
    strays = 0.9j + scatter(rng, 3 * int(rng.integers(4)), 0.5).reshape(-1, 3)
    for line in (*skin.PRINCIPAL_LINES, *strays):
        start, control, end = line + scatter(rng, 3, 0.1)
        curve = arc(start, control, end, 12)
        depth = 255 * cupping * rng.uniform(0.2, 1)
        stroke(sheet.folds, sheet.pixels(curve), depth, 0.08 * sheet.pixels_per_span)
        sheet.crease(curve, depth)


def _shade(rng: Generator, sheet: _Sheet, cupping: float) -> Array:
    """Inflate the outline into a surface, and light it from near the camera."""
    span, shape = sheet.pixels_per_span, sheet.body.shape
    solid = ((sheet.body > 127) & (sheet.seams < 127)).astype(np.uint8)
    inset = cv2.distanceTransform(solid, cv2.DIST_L2, 5) / np.float32(span)
    rim = rng.uniform(0.2, 0.45)
    height = np.sqrt(np.clip(rim**2 - np.clip(rim - inset, 0, None) ** 2, 0, None))
    height += rng.uniform(0, 0.04 + 0.05 * cupping) * clouds(rng, shape, 0.5 * span)
    height -= 0.3 * blur(sheet.folds / np.float32(255), rng.uniform(0.05, 0.14) * span)
    mounds = sheet.pixels(MOUNDS + scatter(rng, len(MOUNDS), 0.07))
    for centre, radius, rise in zip(mounds, MOUND_RADII * span, MOUND_HEIGHTS, strict=True):
        rows = np.exp(-(((np.arange(shape[0]) - centre.imag) / radius) ** 2), dtype=np.float32)
        columns = np.exp(-(((np.arange(shape[1]) - centre.real) / radius) ** 2), dtype=np.float32)
        height += np.outer(rows * float(rise * rng.uniform(0, 2 + 2 * cupping)), columns)
    down, across = np.gradient(blur(height, 0.025 * span) * span)
    lamp_x, lamp_y = rng.normal(0, 0.25, 2).tolist()
    facing = (1 + lamp_x * across + lamp_y * down) / np.sqrt(1 + across**2 + down**2)
    ambient = rng.uniform(0.05, 0.6)
    shadow = blur(sheet.seams / np.float32(255), rng.uniform(0.015, 0.04) * span)
    lit = ambient + (1 - ambient) * np.clip(facing, 0, None)
    # With the lamp close by, what stands out is brighter, and fingers that lean back are darker.
    beyond_web = (ORIGIN.imag + 0.1 - np.arange(shape[0])[:, None] / span) / rng.uniform(0.15, 1)
    lit *= np.exp(cupping * rng.uniform(0, 1.5) * (height - rim).clip(-0.3, 0.15))
    lit *= 1 - cupping * rng.uniform(0, 0.7) * beyond_web.clip(0, 1)
    return np.asarray(lit * (1 - rng.uniform(0.1, 0.9) * shadow), np.float32)

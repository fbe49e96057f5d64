"""A synthetic walker, seen from the side: a jointed figure whose build and stride are its own."""

from collections.abc import Iterator

import cv2
import numpy as np

from edge_runtime.domain.arrays import Image

FRAMES_PER_CYCLE = 26


def draw(
    canvas: Image, person: int, frame: float, hips: complex, height: float, colour: int
) -> None:
    """Walking to the left, with the hips at that point."""
    rng = np.random.default_rng([person, 7])
    stride, swing, lean, bend = rng.uniform((0.25, 0.1, -0.1, 0.3), (0.55, 0.7, 0.25, 1))
    girth, head, legs = rng.uniform((0.1, 0.055, 0.45), (0.2, 0.08, 0.53))
    phase = 2 * np.pi * frame / FRAMES_PER_CYCLE

    def limb(start: complex, angle: float, length: float, width: float) -> complex:
        end = start + 1j * np.exp(1j * angle) * length * height
        ends = [(round(point.real), round(point.imag)) for point in (start, end)]
        cv2.line(canvas, ends[0], ends[1], (colour,) * 3, max(1, round(width * height)))
        return complex(end)

    shoulders = limb(hips, np.pi - lean, 0.8 - legs, girth)
    limb(limb(shoulders, np.pi - lean, 0.2 - head, 0.05), 0, 0, 2 * head)
    for side in (phase, phase + np.pi):
        thigh, arm = stride * np.sin(side), -swing * np.sin(side)
        knee = limb(hips, thigh, legs / 2, 0.09)
        ankle = limb(knee, thigh - bend * max(0, np.cos(side)), legs / 2 - 0.02, 0.06)
        limb(ankle, np.pi / 2, 0.07, 0.04)
        limb(limb(shoulders, arm, 0.18, 0.05), arm + 0.4, 0.17, 0.04)


def silhouettes(person: int, frames: int, start: float = 0) -> Iterator[Image]:
    """1 on the figure, in 128x88."""
    for frame in range(frames):
        canvas = np.zeros((128, 88), np.uint8)
        draw(canvas, person, start + frame, 44 + 66j, 120, 1)
        yield canvas


def film(
    people: list[int], seed: int, shape: tuple[int, int] = (240, 320), frames: int = 60
) -> Iterator[Image]:
    """An empty corridor, these people crossing it one behind another, and the corridor again."""
    rng, (height, width) = np.random.default_rng(seed), shape
    wall = cv2.resize(np.random.default_rng(0).uniform(140, 200, (6, 8, 3)), (width, height))
    start, noise = rng.uniform(0, FRAMES_PER_CYCLE), rng.normal(0, 1.5, (5, height, width, 1))
    for frame in range(-10, frames + 25 * len(people)):
        shade, bodies = np.zeros((2, height, width), np.uint8)
        for place, person in enumerate(people):
            across = width * (1.1 - 1.2 * frame / frames + 0.4 * place)
            draw(bodies, person, start + frame, complex(across, 0.52 * height), 0.65 * height, 1)
            middle = round(across + 0.1 * height), round(0.85 * height)
            cv2.ellipse(shade, middle, (height // 4, height // 24), 0, 0, 360, (1,), -1)
        lit = np.where(bodies[..., None], (70, 40, 30), wall * (1 - 0.2 * shade[..., None]))
        yield (lit + noise[frame % len(noise)]).clip(0, 255).astype(np.uint8)

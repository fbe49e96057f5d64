"""Square views of a frame, at any position, turn and size."""

import math
from dataclasses import dataclass
from typing import TypeVar

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image

Points = TypeVar("Points", complex, Array)

CORNERS = (-0.5 - 0.5j, 0.5 - 0.5j, 0.5 + 0.5j, -0.5 + 0.5j)
LONGEST_STEP = 1.8  # pixels between samples: bilinear sampling still touches every pixel


@dataclass(frozen=True)
class Square:
    """A square in a frame. `edge` is its top edge as a vector, so it holds both size and turn."""

    centre: complex
    edge: complex

    def grown(self, factor: float) -> "Square":
        return Square(self.centre, self.edge * factor)

    def corners(self) -> tuple[complex, ...]:
        return tuple(self.centre + self.edge * corner for corner in CORNERS)

    def to_frame(self, points: Points, size: int) -> Points:
        """Where points of a `size`-pixel view of this square lie in the frame."""
        return self.centre + (points - (size - 1) / 2 * (1 + 1j)) * (self.edge / size)

    def to_view(self, points: Array, size: int) -> Array:
        return (points - self.centre) * (size / self.edge) + (size - 1) / 2 * (1 + 1j)


class Pyramid:
    """A frame and its halvings, made on demand, so that views of any size are free of aliasing."""

    def __init__(self, frame: Image) -> None:
        self.shape = frame.shape[:2]
        self._levels = [frame]

    def centred(self, side: float) -> Square:
        height, width = self.shape
        return Square(complex(width - 1, height - 1) / 2, side)

    def view(self, square: Square, size: int, border: int = cv2.BORDER_CONSTANT) -> Image:
        level = max(0, math.ceil(math.log2(abs(square.edge) / size / LONGEST_STEP)))
        shrink = 2**level
        origin = (square.to_frame(0j, size) + 0.5 + 0.5j) / shrink - 0.5 - 0.5j
        step = square.edge / size / shrink
        matrix = np.array(
            [[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(self._level(level), matrix, (size, size), None, flags, border)

    def _level(self, level: int) -> Image:
        while len(self._levels) <= level and min(self._levels[-1].shape[:2]) > 1:
            height, width = (side // 2 for side in self._levels[-1].shape[:2])
            even = self._levels[-1][: 2 * height, : 2 * width]
            self._levels.append(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
        return self._levels[min(level, len(self._levels) - 1)]

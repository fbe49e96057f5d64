"""Two ways to sum up a walk. Each folds in one silhouette at a time, in any order."""

from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.inference.engines import Engine
from edge_runtime.modalities.gait.silhouette import resized

ENERGY_HEIGHT = 64
STRIPS = 16


class Describer(Protocol):
    def fold(self, summary: Array | None, silhouette: Image) -> Array: ...

    def vector(self, summary: Array) -> Array: ...


class EnergyImage:
    """The mean silhouette (Han and Bhanu, 2006). It needs no training, and takes no account of
    whether the walk is to the left or to the right."""

    def fold(self, summary: Array | None, silhouette: Image) -> Array:
        small = resized(silhouette, ENERGY_HEIGHT)
        return small.astype(np.int32) if summary is None else summary + small

    def vector(self, summary: Array) -> Array:
        """Its outline and where that moves, by strips, so that a bag spoils only its own."""
        energy = (summary / summary.max()).astype(np.float32)
        return np.hstack([_strips(energy, 2), _strips(np.sqrt(energy * (1 - energy)), 3)])


def _strips(plane: Array, breadth: float) -> Array:
    relief = cv2.GaussianBlur(plane, (0, 0), 0.7) - cv2.GaussianBlur(plane, (0, 0), breadth)
    left, right = np.hsplit(relief, 2)
    either_way = np.hstack([left + right[:, ::-1], np.abs(left - right[:, ::-1])])
    return by_strip(either_way.reshape(STRIPS, -1))


@dataclass(frozen=True)
class Network:
    """LFE-MGPA. Its set pooling is a maximum, so only the maximum so far need be kept."""

    frame: Engine
    head: Engine
    height: int

    def fold(self, summary: Array | None, silhouette: Image) -> Array:
        maps = self.frame(resized(silhouette, self.height)[..., None].astype(np.float32))["maps"]
        return maps if summary is None else np.maximum(summary, maps, out=summary)

    def vector(self, summary: Array) -> Array:
        return by_strip(self.head(summary)["strips"])


def by_strip(strips: Array) -> Array:
    """So that the cosine of two is the mean of their strips' cosines."""
    return np.asarray(strips / np.linalg.norm(strips, axis=1, keepdims=True).clip(1e-6, None))

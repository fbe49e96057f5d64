"""Lecca's (2017) joint maps of colour and pattern, and that paper's baselines."""

from typing import Literal

import cv2
import msgspec
import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.modalities.texture import von_kries
from edge_runtime.modalities.texture.patterns import inner, local_patterns

LEVELS = 256
UNSEEN = 1e-6  # the probability of an empty bin, for its logarithm
PATTERNS = {"1,8": (1, 8), "2,16": (2, 16), "none": (0, 0)}  # the radius and the points
NORMS = {"l1": cv2.NORM_L1, "l2": cv2.NORM_L2}


class JointMaps(msgspec.Struct, frozen=True):
    """`channels` and `chromaticity` are patterns alone, and with no patterns it is colour alone."""

    colour: Literal["gray-world", "von-kries", "channels", "chromaticity"]
    patterns: Literal["1,8", "2,16", "none"] = "2,16"
    weights: Literal["even", "barycentre"] = "even"
    distance: Literal["l1", "l2", "log-likelihood"] = "l1"

    def __post_init__(self) -> None:
        if self.patterns == "none" and self.levels == 1:
            raise ValueError(f"{self.colour} with no patterns describes nothing")
        if self.colour == "von-kries" and self.distance != "l1":
            raise ValueError("von-kries is compared by l1")

    @property
    def levels(self) -> int:
        return LEVELS if self.colour in ("gray-world", "von-kries") else 1

    def describe(self, image: Array) -> Array:
        """For each channel of an RGB image, the probability of each level with each label."""
        (radius, points), planes = PATTERNS[self.patterns], cv2.split(image)
        if self.colour == "chromaticity":
            planes = [planes[0] / np.maximum(planes[1], 1e-3, dtype=np.float32)]
        weights = _distances(inner(planes[0], radius)) if self.weights == "barycentre" else None
        labels, maps = points + 2 if points else 1, []
        for plane in planes:
            cells = local_patterns(plane, radius, points) if points else 0
            if self.levels > 1:
                gain = 128 / max(plane.mean(), 1e-6) if self.colour == "gray-world" else 1.0
                levels = np.minimum(inner(plane, radius) * gain + 0.5, LEVELS - 1)
                cells = cells + labels * levels.astype(np.intp)
            counts = np.bincount(np.ravel(cells), weights, self.levels * labels)
            maps.append(counts.reshape(self.levels, labels) / counts.sum())
        joint = np.array(maps, np.float32)
        return von_kries.with_quantiles(joint) if self.colour == "von-kries" else joint.ravel()

    def distances(self, probe: Array, references: Array) -> Array:
        if self.colour == "von-kries":
            return von_kries.distances(probe, references, LEVELS)
        if self.distance == "log-likelihood":  # less its value for the probe itself, to start at 0
            return np.asarray((np.log(probe + UNSEEN) - np.log(references + UNSEEN)) @ probe)
        return np.array([cv2.norm(probe, one, NORMS[self.distance]) for one in references])


def _distances(plane: Array) -> Array:
    """Of each pixel from the barycentre."""
    down, across = (np.arange(side) - (side - 1) / 2 for side in plane.shape)
    return np.asarray(np.hypot(down[:, None], across).ravel())

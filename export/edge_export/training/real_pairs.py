"""Pairs of real crops of one palm, with the correspondence that the shipped model finds."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from numpy.random import Generator

from edge_export.convert.source import ExportError
from edge_export.samples import Seen
from edge_export.training.crops import Crops
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.modalities.palm.crop import crop_of
from edge_runtime.modalities.palm.index import find_poses
from edge_runtime.pipeline import Pipeline

SYNTHETIC_SHARE = 0.5  # so that the network keeps what it knows of other sensors
MOST_IMAGES = 12  # of one identity: all pairs of them are aligned
SURE_RATE = 1e-3  # a pair is used if strangers score as well this seldom: its pose is then right

Pair = tuple[Image, Image, Array]


def aligned_pairs(identities: Sequence[Sequence[Seen]], pipeline: Pipeline) -> list[list[Pair]]:
    """Each identity's pairs, with their motions as `Crops.batch` defines them."""
    threshold = pipeline.policy.calibration.threshold(SURE_RATE)

    def pairs(images: Sequence[Seen]) -> list[Pair]:
        captures = pipeline.describe_all(seen.sample for seen in images[:MOST_IMAGES])
        found = []
        for first, second in combinations(captures, 2):
            if pipeline.modality.index.score(first.template, [second.template])[0] >= threshold:
                [(across, down, shift)] = find_poses(first.template, [second.template])
                motion = np.array([(across - 1j * down) / 2, (across + 1j * down) / 2, shift])
                found.append((crop_of(first.sample), crop_of(second.sample), motion))
        return found

    if not (usable := list(filter(None, map(pairs, identities)))):
        raise ExportError("No two images of an identity show one palm. Give each palm a folder.")
    return usable


class RealCrops(Crops):
    """Synthetic batches, in which some of the pairs are real."""

    def __init__(
        self,
        rng: Generator,
        pairs: list[list[Pair]],
        palms: int,
        enhance: Callable[[Image], Array],
        synthetic_share: float = SYNTHETIC_SHARE,
    ) -> None:
        super().__init__(rng, palms, enhance)
        self._pairs, self._synthetic_share = pairs, synthetic_share

    def _pair(self, rng: Generator, anatomy: Array) -> tuple[Array, Array, Array]:
        if rng.random() < self._synthetic_share:
            return super()._pair(rng, anatomy)
        own = self._pairs[rng.integers(len(self._pairs))]
        *crops, motion = own[rng.integers(len(own))]
        # Quarter turns and mirroring make eight pairs of one, and invent no pixel at the edges.
        turns = int(rng.integers(4))
        first, second = (np.rot90(crop, -turns) / np.float32(255) for crop in crops)
        motion = motion * np.array([1, 1j ** (2 * turns), 1j**turns])
        if rng.random() < 0.5:
            return first[::-1], second[::-1], motion.conj()
        return first, second, motion

"""Synthetic palms, by which `edgeid bench` times a model."""

from collections.abc import Iterable

import numpy as np

from edge_runtime.domain.arrays import Image
from edge_runtime.domain.modality import Template
from edge_runtime.modalities.palm.template import KEY_CELLS
from edge_runtime.simulation import camera


def photographs(person: int, shots: Iterable[int], *, cropped: bool = False) -> list[Image]:
    hand, shoot = camera.hand_of(person), camera.close_up if cropped else camera.photograph
    return [shoot(hand, shot) for shot in shots]


def shifted(template: Template, number: int) -> Template | None:
    """One of 1,024 maps with the same statistics: wrapped round, and perhaps mirrored.

    None for a plain model's template, which has no maps.
    """
    if "fine" not in template.detail:
        return None
    flips, down, across = np.unravel_index(number * 167 % 1024, (4, 16, 16))
    axes = tuple(axis for axis in (0, 1) if flips >> axis & 1)
    maps = {
        name: np.roll(np.flip(template.detail[name], axes), (step * down, step * across), (0, 1))
        for name, step in (("coarse", 1), ("fine", 2))
    }
    return Template(maps["coarse"][KEY_CELLS].ravel(), {**template.detail, **maps})

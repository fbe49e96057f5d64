"""Fit a calibration to strangers' scores."""

import math

import msgspec
import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.errors import InputError
from edge_runtime.inference.manifest import Calibration, height_of

TAIL = 0.01  # the share of impostor scores that the exponential is fitted to
FINEST_SCALE = 1e-4
CAUTION = 3  # other people and other sensors may be this much worse than those measured
DEFAULT_RATE = 1e-4
LOWEST_RATE = 1e-6


def tail_of(impostor: Array, name: str, identities: int, *, is_cosine: bool) -> Calibration:
    """As measured, with no allowance."""
    tail = np.sort(impostor[impostor >= np.quantile(impostor, 1 - TAIL)])
    heights = np.array([height_of(score, is_cosine) for score in tail.tolist()])
    start, scale = float(heights[0]), float(heights.mean() - heights[0])
    if scale < FINEST_SCALE:
        raise InputError(
            f"In {name}, the strangers who are most alike all score {tail[0]:.3f}. Either the same "
            "images stand under several identities, or the model does not tell images apart."
        )
    source = f"{name} ({identities} identities, {len(impostor):,} impostor pairs)"
    return Calibration(start, TAIL, scale, DEFAULT_RATE, LOWEST_RATE, source, is_cosine)


def cautious(measured: Calibration, earlier: Calibration | None, **rates: float) -> Calibration:
    """With an allowance, and nowhere looser than the earlier one: the worst sensor sets the bar."""
    score, scale = measured.score + measured.scale * math.log(CAUTION), measured.scale
    source = measured.source
    if earlier:
        score = max(score, height_of(earlier.threshold(TAIL), measured.is_cosine))
        scale = max(scale, earlier.scale)
        source = earlier.source if source in earlier.source else f"{earlier.source}; {source}"
    tail = {"score": round(score, 4), "rate": TAIL, "scale": round(scale, 5), "source": source}
    return msgspec.structs.replace(earlier or measured, **tail, **rates)

"""Fit a bundle's score calibration to the strangers in an evaluation."""

import math

import numpy as np

from edge_runtime.domain.errors import InputError
from edge_runtime.evaluation.protocol import Evaluation
from edge_runtime.inference.manifest import Calibration

FEWEST_IDENTITIES = 40
FEWEST_PAIRS = 10_000
TAIL = 0.01  # the share of impostor scores that the exponential is fitted to
CAUTION = 3  # other people and other sensors may be this much worse than those measured
DEFAULT_RATE = 1e-4
LOWEST_RATE = 1e-6


def fit_tail(evaluation: Evaluation, name: str) -> Calibration:
    """The tail as measured, with no allowance."""
    impostor = evaluation.comparisons.impostor
    identities = len({item.identity for item in evaluation.references})
    if identities < FEWEST_IDENTITIES or len(impostor) < FEWEST_PAIRS:
        raise InputError(
            f"A calibration takes {FEWEST_IDENTITIES} identities and {FEWEST_PAIRS:,} impostor "
            f"pairs. {name} has {identities} and {len(impostor):,}."
        )
    start = float(np.quantile(impostor, 1 - TAIL))
    scale = float((impostor[impostor >= start] - start).mean())
    source = f"{name} ({identities} identities, {len(impostor):,} impostor pairs)"
    return Calibration(start, TAIL, scale, DEFAULT_RATE, LOWEST_RATE, source)


def cautious(measured: Calibration, earlier: Calibration | None) -> Calibration:
    """With an allowance, and nowhere looser than the earlier one: the worst sensor sets the bar."""
    score, scale = measured.score + measured.scale * math.log(CAUTION), measured.scale
    source = measured.source
    if earlier:
        score, scale = max(score, earlier.threshold(TAIL)), max(scale, earlier.scale)
        source = f"{earlier.source}; {source}"
    return Calibration(round(score, 4), TAIL, round(scale, 5), DEFAULT_RATE, LOWEST_RATE, source)

"""Compare joint maps across a change of light, which multiplies each channel by a coefficient."""

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array

CHANNELS = 3
SHARES = (np.arange(32) + 0.5) / 32
STEP = 0.01  # between the coefficients that a map is stretched by, on a log scale


def with_quantiles(maps: Array) -> Array:
    """(channels, levels, labels), flattened after the levels at which each share is reached."""
    edges = np.arange(maps.shape[1] + 1)
    quantiles = [np.interp(SHARES, _cumulative(one.sum(axis=1)), edges) for one in maps]
    return np.concatenate([np.ravel(quantiles), maps.ravel()], dtype=np.float32)


def coefficients(probe: Array, references: Array) -> Array:
    """The least-squares line through the pairs of levels that the earth mover would join."""
    return np.asarray((references * probe).sum(axis=-1) / (probe * probe).sum(axis=-1))


def distances(probe: Array, references: Array, levels: int) -> Array:
    """L1 between the maps once the probe's is stretched; for colour alone, the earth mover's."""
    [own_quantiles], [own] = _parts(probe[None], levels)
    quantiles, maps = _parts(references, levels)
    gains = coefficients(own_quantiles, quantiles)
    if own.shape[2] == 1:
        moved = np.abs(gains[..., None] * own_quantiles - quantiles) / quantiles.mean(2)[..., None]
        return np.asarray(moved.mean(axis=2).sum(axis=1))
    # References that need the same stretch share it, so there are a few hundred in all.
    steps, totals = np.rint(np.log(gains) / STEP), np.zeros(len(references))
    for channel in range(CHANNELS):
        wanted, which = np.unique(steps[:, channel], return_inverse=True)
        stretches = stretched(own[channel], np.exp(STEP * wanted))
        pairs = zip(which.tolist(), maps[:, channel], strict=True)
        totals += [cv2.norm(stretches[row], other, cv2.NORM_L1) for row, other in pairs]
    return totals


def stretched(joint: Array, gains: Array) -> Array:
    """A channel's map under each gain. What would pass the last level stays in it."""
    levels, below = len(joint), _cumulative(joint)
    sources = np.minimum(np.arange(levels + 1) / gains[:, None], levels).astype(np.float32)
    sources[:, -1] = levels
    rows = np.minimum(sources.astype(np.intp), levels - 1)
    within = (sources - rows).astype(np.float32)[..., None]
    return np.diff(below[rows] + within * joint[rows], axis=1)


def _cumulative(counts: Array) -> Array:
    return np.concatenate([np.zeros_like(counts[:1]), counts.cumsum(axis=0)])


def _parts(rows: Array, levels: int) -> tuple[Array, Array]:
    quantiles, maps = np.split(rows, [CHANNELS * len(SHARES)], axis=1)
    return quantiles.reshape(len(rows), CHANNELS, -1), maps.reshape(len(rows), CHANNELS, levels, -1)

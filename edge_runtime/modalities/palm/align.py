"""The fine comparison: warp references onto the probe and correlate them block by block.

Each block may stray two cells from the pose, as skin does. Everything is batched over references.
"""

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.modalities.palm.poses import MIDDLE
from edge_runtime.modalities.palm.template import FINE_CHANNELS, FINE_SIDE
from edge_runtime.modalities.palm.tiles import (
    BLOCKS,
    CELLS,
    STRIDE,
    TILE,
    TILE_BASIS,
    TILES,
    basis,
    coverage,
    warp,
)

STRAY = 2
STRAY_COST = 0.018  # of correlation per squared cell, in the final score
TIE_BREAK = 0.005  # the same, while a pose is refined
STIFFNESS = 100.0  # holds the fitted stretch and turn near the pose, where few blocks agree
EMPHASIS = 1.5  # clear blocks count for more, since pose and cold hide parts of a true palm

_STEPS = np.arange(STRAY, -STRAY - 1, -1)
_STRAYS = (_STEPS + 1j * _STEPS[:, None]).ravel().astype(np.complex64)
_SQUARED = (np.abs(_STRAYS) ** 2)[:, None, None]
_COSTS, _TIE_BREAKS = STRAY_COST * _SQUARED, TIE_BREAK * _SQUARED
_STRAY_BASIS = basis(_STRAYS * STRIDE).T

_STRAYED = (CELLS[:, None] + MIDDLE) / STRIDE - _STRAYS[:, None]  # (tiles, strays, cells)
_STRAYED_CELLS = np.ravel_multi_index(
    (_STRAYED.imag.astype(int), _STRAYED.real.astype(int)), (FINE_SIDE, FINE_SIDE), "clip"
)
# Along one axis, which cells a block covers at each stray: (strays x blocks, cells).
_COVERED = -_STEPS[:, None, None] + TILE * np.arange(TILES - 1)[:, None] + np.arange(2 * TILE)
_WINDOWS = np.vstack(np.eye(FINE_SIDE, dtype=np.float32).take(_COVERED, 0, mode="clip").sum(axis=2))

_BLOCK_BASIS = BLOCKS.T @ TILE_BASIS / 4
_BLOCK_MOMENTS = np.einsum("bi,bj->bij", _BLOCK_BASIS, _BLOCK_BASIS).reshape(-1, 9)
_PRIOR = np.diag([STIFFNESS, STIFFNESS, 1e-3]).astype(np.float32)


class Aligner:
    """A probe's fine map, laid out once at every stray."""

    def __init__(self, fine: Array) -> None:
        cells = fine.astype(np.float32)
        strayed = cells.reshape(-1, FINE_CHANNELS).take(_STRAYED_CELLS, axis=0)
        self._tiles = strayed.reshape(TILES**2, len(_STRAYS), -1)
        energy = _WINDOWS @ np.einsum("yxc,yxc->yx", cells, cells) @ _WINDOWS.T
        by_stray = energy.reshape(2 * (len(_STEPS), TILES - 1)).swapaxes(1, 2)
        self._lengths = np.sqrt(by_stray.reshape(len(_STRAYS), 1, -1) + 1)

    def refine(self, references: Array, poses: Array) -> Array:
        """Fit an affine map to where the blocks would rather be, twice, to discount outliers."""
        values = self._correlations(references, poses) - _TIE_BREAKS
        peaks = values.max(axis=0, initial=0)
        votes = np.exp((values - peaks) / 0.04)  # a soft maximum finds the peak between cells
        sums = (_STRAY_BASIS @ votes.reshape(len(votes), -1)).reshape(3, *peaks.shape)
        strays, confidence = sums[:2] / sums[2], peaks**3
        across, down = (strays - _fit(strays, confidence) @ _BLOCK_BASIS.T) ** 2
        across, down = _fit(strays, confidence / (1 + (across + down) / 4))
        return np.asarray(poses + across * poses[:, :1] + down * poses[:, 1:2])

    def agreement(self, references: Array, poses: Array) -> tuple[Array, Array]:
        """Each block's correlation, (references, blocks), and their mean.

        The mean is less for a small overlap: chance agreement grows as its square root.
        """
        values = self._correlations(references, poses) - _COSTS
        blocks, shares = values.max(axis=0, initial=0), coverage(poses)
        total = (blocks**EMPHASIS * shares).sum(axis=1)
        overlap = np.sqrt(shares.sum(axis=1) * shares.shape[1] + 1e-6)
        return blocks, (total / overlap) ** (1 / EMPHASIS)

    def rigid(self, references: Array, poses: Array) -> Array:
        """The correlation of the whole maps at these poses, with no straying."""
        probe = self._tiles[:, len(_STRAYS) // 2].ravel()
        warped = warp(references, poses).reshape(len(poses), -1)
        energy = np.einsum("nd,nd->n", warped, warped) * (probe @ probe)
        return np.asarray(warped @ probe / np.sqrt(energy + 1))

    def _correlations(self, references: Array, poses: Array) -> Array:
        """(strays, references, blocks)"""
        tiles = warp(references, poses)
        products = (self._tiles @ tiles.transpose(1, 2, 0)).reshape(TILES**2, -1).T @ BLOCKS
        lengths = np.sqrt(np.einsum("ntd,ntd->nt", tiles, tiles) @ BLOCKS + 1)
        return np.asarray(products.reshape(-1, *lengths.shape) / (self._lengths * lengths))


def _fit(strays: Array, weights: Array) -> Array:
    """For the strays across and down, by weighted least squares: (2, references, 3)."""
    moments = (weights @ _BLOCK_MOMENTS).reshape(-1, 3, 3) + _PRIOR
    pulls = (strays * weights @ _BLOCK_BASIS).transpose(1, 2, 0)
    return np.linalg.solve(moments, pulls).transpose(2, 0, 1)

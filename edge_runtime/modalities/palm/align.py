"""The fine comparison: warp references onto the probe and correlate them block by block.

A map is cut into 8x8 tiles of 4x4 cells, and a block is 2x2 neighbouring tiles. Each block may
stray two cells from the pose, as skin does. Everything is batched over the references.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.poses import MIDDLE, cell_centres
from edge_runtime.modalities.palm.template import FINE_CHANNELS, FINE_SIDE, SPINS

STRIDE = CROP_SIZE // FINE_SIDE
TILE = 4
TILES = FINE_SIDE // TILE
STRAY = 2
STRAY_COST = 0.018  # of correlation per squared cell, in the final score
STIFFNESS = 100.0  # holds the fitted stretch and turn near the pose, where few blocks agree
EMPHASIS = 1.5  # clear blocks count for more, since pose and cold hide parts of a true palm

_STEPS = np.arange(STRAY, -STRAY - 1, -1)
_STRAYS = (_STEPS + 1j * _STEPS[:, None]).ravel().astype(np.complex64)
_STRAYS_SQUARED = (np.abs(_STRAYS) ** 2)[:, None, None]


def _basis(points: Array) -> Array:
    return np.stack([points.real, points.imag, np.ones_like(points.real)], axis=-1)


def _blocks(tiles: Array) -> Array:
    """Sum tiles (64, ...) into blocks (49, ...)."""
    grid = tiles.reshape(TILES, TILES, *tiles.shape[1:])
    rows = grid[:-1] + grid[1:]
    return np.asarray(rows[:, :-1] + rows[:, 1:]).reshape(-1, *tiles.shape[1:])


_CELLS = (
    cell_centres(FINE_SIDE).reshape(TILES, TILE, TILES, TILE).swapaxes(1, 2).reshape(-1, TILE**2)
)
_STRAYED = (_CELLS[:, None] + MIDDLE) / STRIDE - _STRAYS[:, None]  # (tiles, strays, cells)
_STRAYED_CELLS = np.ravel_multi_index(
    (_STRAYED.imag.astype(int), _STRAYED.real.astype(int)), (FINE_SIDE, FINE_SIDE), "clip"
)
_CELL_BASIS = _basis(_CELLS.ravel()).T
_STRAY_BASIS = _basis(_STRAYS * STRIDE).T
_TILE_BASIS = _basis(_CELLS.mean(axis=1))
_BLOCK_BASIS = _blocks(_TILE_BASIS) / 4
_BLOCK_MOMENTS = np.einsum("bi,bj->bij", _BLOCK_BASIS, _BLOCK_BASIS).reshape(-1, 9)
_PRIOR = np.diag([STIFFNESS, STIFFNESS, 1e-3]).astype(np.float32)


@dataclass(frozen=True)
class Correlations:
    values: Array  # (strays, blocks, references)
    coverage: Array  # (blocks, references): the share of a block that the reference reaches

    @cached_property
    def blocks(self) -> Array:
        return np.asarray((self.values - STRAY_COST * _STRAYS_SQUARED).max(axis=0).clip(0, 1))

    @cached_property
    def scores(self) -> Array:
        """The blocks' mean, less for a small overlap: chance agreement grows as its square root."""
        total = (self.blocks**EMPHASIS * self.coverage).sum(axis=0)
        overlap = np.sqrt(self.coverage.sum(axis=0) * len(self.coverage) + 1e-6)
        return np.asarray((total / overlap) ** (1 / EMPHASIS))

    def refine(self, poses: Array) -> Array:
        """Fit an affine map to where the blocks would rather be, twice, to discount outliers."""
        values = self.values - 0.005 * _STRAYS_SQUARED
        peaks = values.max(axis=0)
        votes = np.exp((values - peaks) / 0.04)  # a soft maximum finds the peak between cells
        x, y, total = (_STRAY_BASIS @ votes.reshape(len(votes), -1)).reshape(3, *peaks.shape)
        strays = ((x + 1j * y) / total).T
        weights = confidence = (peaks.clip(0, 1) ** 3 * self.coverage).T
        for _ in range(2):
            moments = (weights @ _BLOCK_MOMENTS).reshape(-1, 3, 3) + _PRIOR
            fit = np.linalg.solve(moments, ((weights * strays) @ _BLOCK_BASIS)[..., None])[..., 0]
            weights = confidence / (1 + np.abs(strays - fit @ _BLOCK_BASIS.T) ** 2 / 4)
        return np.asarray(poses + fit.real * poses[:, :1] + fit.imag * poses[:, 1:2], np.complex64)


class Aligner:
    """A probe's fine map, laid out once at every stray."""

    def __init__(self, fine: Array) -> None:
        cells = fine.view(np.int64).ravel()  # a cell's 8 bytes move as one
        self._tiles = cells.take(_STRAYED_CELLS).view(np.int8).astype(np.float32)
        energy = _blocks(np.einsum("tsd,tsd->ts", self._tiles, self._tiles))
        self._scale = (1 / np.sqrt(energy + 1)).T[..., None]

    def correlate(self, references: Array, poses: Array) -> Correlations:
        tiles = _warp(references, poses)
        products = _blocks(self._tiles @ tiles.transpose(1, 2, 0)).swapaxes(0, 1)
        energy = _blocks(np.einsum("ntd,ntd->tn", tiles, tiles))
        values = np.multiply(products, self._scale, order="C") / np.sqrt(energy + 1)
        centres = (_TILE_BASIS @ poses.T)[..., None].view(np.float32)
        inside = ((CROP_SIZE / 2 - np.abs(centres)) / (TILE * STRIDE) + 0.5).clip(0, 1)
        return Correlations(values, _blocks(inside[..., 0] * inside[..., 1]) / 4)

    def rigid(self, references: Array, poses: Array) -> Array:
        """The correlation of the whole maps at these poses, with no straying."""
        probe = self._tiles[:, len(_STRAYS) // 2].ravel()
        warped = _warp(references, poses).reshape(len(poses), -1)
        energy = np.einsum("nd,nd->n", warped, warped) * (probe @ probe)
        return np.asarray(warped @ probe / np.sqrt(energy + 1))


def stack(maps: Array) -> Array:
    """Fine maps as one tall image, with an empty row under each so that none bleeds over."""
    tall = np.zeros((len(maps), FINE_SIDE + 1, FINE_SIDE, FINE_CHANNELS), np.float32)
    tall[:, :-1] = maps
    return tall.reshape(-1, FINE_SIDE, FINE_CHANNELS)


def _warp(references: Array, poses: Array) -> Array:
    """The references as the probe would see them: (references, tiles, cells x channels)."""
    in_cells = (poses + np.array([0, 0, MIDDLE], np.complex64)) / STRIDE
    x = np.ascontiguousarray(in_cells.real) @ _CELL_BASIS
    y = (np.ascontiguousarray(in_cells.imag) @ _CELL_BASIS).clip(-1, FINE_SIDE)
    y += (FINE_SIDE + 1) * np.arange(len(poses), dtype=np.float32)[:, None]
    vectors = cv2.remap(references, x, y, cv2.INTER_LINEAR).view(np.complex64)
    turns = np.angle(poses[:, 0] - 1j * poses[:, 1])
    spins = np.tile(np.exp(-1j * np.outer(turns, SPINS)).astype(np.complex64), TILE**2)
    tiles = vectors.reshape(len(poses), TILES**2, -1)
    tiles *= spins[:, None]
    return tiles.view(np.float32)

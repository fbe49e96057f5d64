"""A fine map as 8x8 tiles of 4x4 cells. A block is 2x2 neighbouring tiles, and there are 49."""

from collections.abc import Sequence

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Template
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.poses import MIDDLE, cell_centres
from edge_runtime.modalities.palm.template import FINE_CHANNELS, FINE_SIDE, SPINS, each

STRIDE = CROP_SIZE // FINE_SIDE
TILE = 4
TILES = FINE_SIDE // TILE


def basis(points: Array) -> Array:
    """Rows of x, y and 1, which a pose multiplies."""
    return np.stack([points.real, points.imag, np.ones_like(points.real)], axis=-1)


CELLS = (
    cell_centres(FINE_SIDE).reshape(TILES, TILE, TILES, TILE).swapaxes(1, 2).reshape(-1, TILE**2)
)
TILE_BASIS = basis(CELLS.mean(axis=1))
_PAIRS = np.eye(TILES - 1, TILES, dtype=np.float32) + np.eye(TILES - 1, TILES, 1, np.float32)
BLOCKS = np.kron(_PAIRS, _PAIRS).T  # multiplying by it sums tiles into blocks

_CELL_BASIS = np.ascontiguousarray(basis(CELLS.ravel()).T / STRIDE)
_FROM_CORNER = np.array([0, 0, MIDDLE], np.complex64)
_REACH = (CROP_SIZE + TILE * STRIDE) / 2  # a tile whose centre is this far out is all outside
_TILE_SPINS = np.tile(SPINS, TILE**2).astype(np.complex64)


def stack(templates: Sequence[Template]) -> Array:
    """Their fine maps, with an empty row under each so that none bleeds into the next."""
    maps = np.zeros((len(templates), FINE_SIDE + 1, FINE_SIDE, FINE_CHANNELS), np.float32)
    maps[:, :-1] = each(templates, "fine")
    return maps


def coverage(poses: Array) -> Array:
    """The share of each block that each reference reaches."""
    centres = (poses @ TILE_BASIS.T).view(np.float32)
    inside = ((_REACH - np.abs(centres)) / (TILE * STRIDE)).clip(0, 1)
    return np.asarray(inside[:, 0::2] * inside[:, 1::2] @ BLOCKS / 4)


def warp(references: Array, poses: Array) -> Array:
    """The references as the probe would see them: (references, tiles, cells x channels)."""
    count = len(poses)
    parts = (poses + _FROM_CORNER).view(np.float32).reshape(count, 3, 2).transpose(2, 0, 1)
    x, y = (parts.reshape(-1, 3) @ _CELL_BASIS).reshape(2, count, -1)
    y = y.clip(-1, FINE_SIDE) + (FINE_SIDE + 1) * np.arange(count, dtype=np.float32)[:, None]
    tall = references.reshape(-1, FINE_SIDE, FINE_CHANNELS)
    tiles = cv2.remap(tall, x, y, cv2.INTER_LINEAR).view(np.complex64).reshape(count, TILES**2, -1)
    turns = (poses[:, :1] - 1j * poses[:, 1:2]).conj()
    tiles *= ((turns / np.abs(turns)) ** _TILE_SPINS)[:, None]
    return tiles.view(np.float32)

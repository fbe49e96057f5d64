"""Pictures of the palm's stages, for a recorder. Colour is in OpenCV's order, BGR."""

import math

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image

SIZE = (384, 384)


def enlarged(image: Image) -> Array:
    return cv2.resize(image, SIZE, interpolation=cv2.INTER_CUBIC)


def signed(field: Array) -> Array:
    """Zero as mid-grey. Three channels give colour."""
    return enlarged(np.clip(128 + field * (50 / (field.std() + 1e-6)), 0, 255).astype(np.uint8))


def agreement(blocks: Array) -> Array:
    """Each block's correlation with the nearest reference, from dark (none) to yellow (full)."""
    levels = (255 * blocks).astype(np.uint8).reshape(math.isqrt(len(blocks)), -1)
    tiles = cv2.resize(levels, SIZE, interpolation=cv2.INTER_NEAREST)
    return cv2.applyColorMap(tiles, cv2.COLORMAP_VIRIDIS)

"""A walker's outline, scaled to one height and centred. It is 1 on the body and 0 around it."""

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image

HEIGHT = 128  # the paper's. It is what the store keeps, whatever a model takes.
ASPECT = 11 / 16


def width_for(height: int) -> int:
    return round(height * ASPECT)


def is_standard(mask: Image) -> bool:
    """As data sets give them: of this shape, and with the walker from top to bottom."""
    return mask.shape[1] == width_for(len(mask)) and bool(mask[0].any() and mask[-1].any())


def standardised(body: Image) -> Image:
    """From a mask that is cut to the walker. The middle column halves the body's area."""
    scale = HEIGHT / len(body)
    areas = np.cumsum(np.r_[0, body.sum(axis=0, dtype=np.int32)])
    middle = np.interp(areas[-1] / 2, areas, np.arange(len(areas)))
    shift = width_for(HEIGHT) / 2 - scale * middle + (scale - 1) / 2
    matrix = np.array([[scale, 0, shift], [0, scale, (scale - 1) / 2]])
    return cv2.warpAffine(body, matrix, (width_for(HEIGHT), HEIGHT))


def resized(silhouette: Image, height: int) -> Image:
    size = width_for(height), height
    return (cv2.resize(silhouette * 255, size, interpolation=cv2.INTER_AREA) > 127).view(np.uint8)


def packed(silhouettes: Array) -> Array:
    """Eight rows to a byte."""
    return np.packbits(silhouettes, axis=-2)


def unpacked(bits: Array) -> Array:
    return np.unpackbits(bits, axis=-2)

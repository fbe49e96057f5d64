"""Make veins stand out, whatever the light: the three enhancements of Luo and Huang (2022).

An enhancement takes a grey crop and gives `float32` of the same shape, within +-LIMIT.
"""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.modalities.palm.dust import remove_dust

LIMIT = 4.0  # glints and dust are cut off here, so they cannot outweigh the veins
GABOR_WAVELENGTHS = (6, 12, 24)  # pixels: creases, fine veins, deep veins
GABOR_DIRECTIONS = 8
RETINEX_SIGMAS = (3, 8, 20)
CONTRAST_WINDOW = (25, 25)
NOISE_FLOOR = 1e-3  # of log intensity: flat areas are not stretched beyond this
RELIEF_KNEE = 0.12  # of log intensity: veins lie below this, eyes and dust above

_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 8)  # the offset tames noise near black


def gabor(crop: Image) -> Array:
    """The summed response of a bank of Gabor filters to the log image, at even local contrast."""
    log = cv2.LUT(crop, _LOGARITHM)
    terms = (cv2.sepFilter2D(log, -1, row, column) for column, row in _gabor_bank())
    return _even_contrast(np.asarray(sum(terms)))


def clahe(crop: Image) -> Array:
    """Contrast-limited adaptive histogram equalisation."""
    equalised = cv2.createCLAHE(clipLimit=8, tileGridSize=(6, 6)).apply(crop).astype(np.float32)
    return _even_contrast((equalised - cv2.blur(equalised, CONTRAST_WINDOW)) / 255)


def retinex(crop: Image) -> Array:
    """Multi-scale Retinex: the log image less its surroundings."""
    log = cv2.LUT(crop, _LOGARITHM)
    surroundings = [cv2.GaussianBlur(log, (0, 0), sigma) for sigma in RETINEX_SIGMAS]
    return _even_contrast(log - np.mean(surroundings, axis=0))


ENHANCEMENTS: dict[str, Callable[[Image], Array]] = {
    "gabor": gabor,
    "clahe": clahe,
    "retinex": retinex,
}


def prepare(crop: Image, enhance: Callable[[Image], Array]) -> Array:
    """The descriptor network's two channels: the enhanced palm, and the crop's own relief.

    Only the verdict on quality sees the second, which keeps the dust and the true contrast.
    """
    log = cv2.LUT(crop, _LOGARITHM)
    relief = (log - cv2.blur(log, CONTRAST_WINDOW)) / RELIEF_KNEE
    return cv2.merge([enhance(remove_dust(crop)), LIMIT * relief / (1 + np.abs(relief))])


def _even_contrast(response: Array) -> Array:
    contrast = cv2.blur(cv2.blur(np.abs(response), CONTRAST_WINDOW), CONTRAST_WINDOW)
    return np.clip(response / (1.25 * contrast + NOISE_FLOOR), -LIMIT, LIMIT)


@cache
def _gabor_bank() -> list[tuple[Array, Array]]:
    """The bank as three separable filters: summed over directions, it has almost no higher rank."""
    bank = np.zeros((33, 33))
    for wavelength in GABOR_WAVELENGTHS:
        sigma = 0.28 * wavelength  # a wide band, so that the three scales leave no gap
        envelope = cv2.getGaussianKernel(33, sigma) * cv2.getGaussianKernel(33, sigma).T
        for direction in np.arange(GABOR_DIRECTIONS) * np.pi / GABOR_DIRECTIONS:
            kernel = cv2.getGaborKernel((33, 33), sigma, direction, wavelength, 1, 0)
            bank += (kernel - envelope * kernel.sum()) / sigma**2
    columns, weights, rows = np.linalg.svd(bank / np.abs(bank).sum() * 2)
    terms = [(columns[:, rank] * weights[rank], rows[rank]) for rank in range(3)]
    # Truncation lets a little of the mean brightness through: take it out of the last term.
    leak = sum(column.sum() * row.sum() for column, row in terms)
    terms[-1] = (terms[-1][0] - leak / terms[-1][1].sum() / 33, terms[-1][1])
    return [(column.astype(np.float32), row.astype(np.float32)) for column, row in terms]

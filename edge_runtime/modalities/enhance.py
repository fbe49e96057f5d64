"""Make veins stand out, whatever the light: the three enhancements of Luo and Huang (2022).

An enhancement takes a grey crop and gives `float32` of the same shape, within +-LIMIT.
"""

from collections.abc import Callable
from functools import lru_cache

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image

LIMIT = 4.0  # glints and dust are cut off here, so they cannot outweigh the veins
GABOR_WAVELENGTHS = (6, 12, 24)  # pixels: creases, fine veins, deep veins
GABOR_DIRECTIONS = 8
GABOR_REACH = 16
RETINEX_SIGMAS = (3, 8, 20)
CONTRAST_WINDOW = (25, 25)
NOISE_FLOOR = 1e-3  # of log intensity: flat areas are not stretched beyond this

_LOGARITHM = np.log(np.arange(256, dtype=np.float32) + 8)  # the offset tames noise near black


def gabor(crop: Image) -> Array:
    """The summed response of a bank of Gabor filters to the log image, at even local contrast."""
    reach, (height, width) = GABOR_REACH, crop.shape
    below, right = (cv2.getOptimalDFTSize(side + 2 * reach) - side - reach for side in crop.shape)
    wider = cv2.copyMakeBorder(crop, reach, below, reach, right, cv2.BORDER_REFLECT_101)
    spectrum = cv2.dft(logarithm(wider))
    filtered = cv2.mulSpectrums(spectrum, _gabor_spectrum(wider.shape), 0)
    response = cv2.idft(filtered, flags=cv2.DFT_SCALE)
    return _even_contrast(response[2 * reach :, 2 * reach :][:height, :width])


def clahe(crop: Image) -> Array:
    """Contrast-limited adaptive histogram equalisation."""
    equalised = cv2.createCLAHE(clipLimit=8, tileGridSize=(6, 6)).apply(crop).astype(np.float32)
    return _even_contrast((equalised - cv2.blur(equalised, CONTRAST_WINDOW)) / 255)


def retinex(crop: Image) -> Array:
    """Multi-scale Retinex: the log image less its surroundings."""
    log = logarithm(crop)
    surroundings = [cv2.GaussianBlur(log, (0, 0), sigma) for sigma in RETINEX_SIGMAS]
    return _even_contrast(log - np.mean(surroundings, axis=0))


ENHANCEMENTS: dict[str, Callable[[Image], Array]] = {
    "gabor": gabor,
    "clahe": clahe,
    "retinex": retinex,
}


def logarithm(image: Image) -> Array:
    return cv2.LUT(image, _LOGARITHM)


def _even_contrast(response: Array) -> Array:
    contrast = cv2.blur(cv2.blur(np.abs(response), CONTRAST_WINDOW), CONTRAST_WINDOW)
    return (response / (1.25 * contrast + NOISE_FLOOR)).clip(-LIMIT, LIMIT)


@lru_cache(2)  # an image model may be shown photographs of every size
def _gabor_spectrum(shape: tuple[int, int]) -> Array:
    """The whole bank as one filter, since only the sum of its responses is wanted."""
    side = 2 * GABOR_REACH + 1
    bank = np.zeros((side, side), np.float32)
    for wavelength in GABOR_WAVELENGTHS:
        sigma = 0.28 * wavelength  # a wide band, so that the three scales leave no gap
        envelope = cv2.getGaussianKernel(side, sigma) * cv2.getGaussianKernel(side, sigma).T
        for direction in np.arange(GABOR_DIRECTIONS) * np.pi / GABOR_DIRECTIONS:
            kernel = cv2.getGaborKernel((side, side), sigma, direction, wavelength, 1, 0)
            bank += (kernel - envelope * kernel.sum()) / sigma**2
    padded = np.zeros(shape, np.float32)
    padded[:side, :side] = bank * (2 / np.abs(bank).sum())
    return cv2.dft(padded)

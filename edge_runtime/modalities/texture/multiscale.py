"""The default descriptor: patterns at four scales, two spectra, and each channel's contrast.

It starts from the gray-world image, so no channel's gain reaches it, and each part is blind to
a quarter turn.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.modalities.texture.patterns import TIE, labelled, necklaces, ring

SCALES = ((1, 1), (2, 3), (4, 5), (8, 9))  # a ring's radius, and the side of the patch averaged
POINTS = 8
LABELS, NECKLACES = POINTS + 2, 36
LUMA = np.array(
    [0.3, 0.55, 0.15], np.float32
)  # a lamp leaves little light, and much noise, in blue
BANDS = np.r_[0.01:0.12:0.01, 0.12:0.3:0.012, 0.3:0.51:0.02]  # cycles per pixel
RANGES = (0.115, 0.295)  # where the low bands end, and the middle ones
TAPER = 12  # pixels at each side, for the spectra
BLURS = (0.7, 1.4, 2.8, 5.6)
# Beside the other patterns. docs/texture.md says which materials chose them.
NECKLACE_WEIGHT, SPECTRUM_WEIGHTS, CONTRAST_WEIGHT = 2, (0.135, 0.09), 0.4


def gray_world(image: Array) -> Array:
    return np.asarray(image / np.maximum(cv2.mean(image)[:3], 1e-6).astype(np.float32))


def brightness(balanced: Array) -> Array:
    """On a log scale, where shading adds."""
    return np.asarray(np.log(balanced @ LUMA + 0.05))


def statistics(balanced: Array) -> Array:
    level = brightness(balanced)
    relief = level - _blurred(level, 8)
    evened = relief / np.sqrt(_blurred(relief**2, 6) + 1e-6)
    spectra = zip(SPECTRUM_WEIGHTS, map(_spectrum, (level, evened)), strict=True)
    return np.concatenate(
        [
            *_histograms(balanced @ LUMA, relief),
            *(weight * spectrum for weight, spectrum in spectra),
            *_contrasts(balanced),
        ]
    )


def _histograms(grey: Array, relief: Array) -> Iterator[Array]:
    """Liu's extended patterns, Guo's completed ones, and every pattern up to a turn."""
    within = [grey] * POINTS
    for radius, side in SCALES:
        centre = cv2.blur(grey, (side, side))
        padded = cv2.copyMakeBorder(centre, radius, radius, radius, radius, cv2.BORDER_REFLECT)
        around = list(ring(padded, radius, POINTS))
        mean, gaps = sum(around) / POINTS - TIE, np.abs(np.subtract(around, centre))
        signs = [one >= centre - TIE for one in around]
        angular = labelled((one >= mean for one in around), POINTS)
        radial = labelled((a >= b - TIE for a, b in zip(around, within, strict=True)), POINTS)
        is_raised = cv2.blur(relief, (side, side)) > 0
        yield _roots(2 * (LABELS * angular + radial) + is_raised, 2 * LABELS**2)
        magnitudes = labelled(gaps >= gaps.mean(), POINTS)
        yield _roots(LABELS * magnitudes + labelled(signs, POINTS), LABELS**2)
        yield NECKLACE_WEIGHT * _roots(necklaces(signs), NECKLACES)
        within = around


def _roots(labels: Array, count: int) -> Array:
    return np.asarray(np.sqrt(np.bincount(labels.ravel(), minlength=count) / labels.size))


def _spectrum(plane: Array) -> Array:
    """The mean log power in each band, less that of its range: focus and noise tilt the whole."""
    window, bands = _layout(plane.shape)
    power = np.abs(np.fft.fft2((plane - plane.mean()) * window)) ** 2
    sums, counts = (np.bincount(bands, one)[1:-1] for one in (np.log(power.ravel() + 1e-6), None))
    ranges = np.split(sums / counts.clip(1, None), np.searchsorted(BANDS, RANGES))
    return np.concatenate([means - means.mean() for means in ranges])


def _contrasts(balanced: Array) -> Iterator[Array]:
    """Of each channel against the others, in each octave."""
    for finer, coarser in pairwise(_blurred(balanced, blur) for blur in BLURS):
        logs = np.log(cv2.meanStdDev(finer - coarser)[1].ravel() + 1e-4)
        yield CONTRAST_WEIGHT * (logs - logs.mean())


def _blurred(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


@lru_cache(4)
def _layout(shape: tuple[int, int]) -> tuple[Array, Array]:
    down, across = (np.fft.fftfreq(side) for side in shape)
    insets = (np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5 for side in shape)
    tapers = [np.sin(np.minimum(inset / TAPER, 1) * np.pi / 2) ** 2 for inset in insets]
    return np.outer(*tapers), np.digitize(np.hypot(down[:, None], across), BANDS).ravel()

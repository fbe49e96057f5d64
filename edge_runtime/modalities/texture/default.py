"""The default texture matcher: statistics, and whether two images show the very same spot.

Two pieces of one cork have the same statistics. Only their layout tells them apart.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import simsimd

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.keys import Keys
from edge_runtime.domain.modality import Recorder, Template, unrecorded
from edge_runtime.modalities.exhaustive import whole_template
from edge_runtime.modalities.texture.multiscale import brightness, gray_world, statistics

SIDE = 64
WHITENING = 0.7  # of the layout's spectrum: all of it would bring up the noise
# The peak of two layouts' correlation, in standard deviations: what chance gives, and what is sure.
CHANCE_PEAK, SURE_PEAK = 5.2, 8.2
PEAK_WORTH = 0.3  # the distance shrinks by this share for each deviation between the two
BATCH = 16


def template_of(image: Image) -> Template:
    balanced = gray_world(image)
    layout = _layout(brightness(balanced))
    return Template(whole_template(statistics(balanced)).key, {"layout": layout})


class TextureIndex:
    scores_cosines = True
    shortlist = 32  # the layout can lift a reference from this far down

    def rank(self, probe: Template, keys: Keys) -> Array:
        return -distances_to(probe, keys.values)

    def score(
        self, probe: Template, references: Sequence[Template], record: Recorder = unrecorded
    ) -> Array:
        turns = np.fft.rfft2([np.rot90(probe.detail["layout"], turn) for turn in range(4)])
        batches = (references[at : at + BATCH] for at in range(0, len(references), BATCH))
        peaks = np.concatenate([_peaks(turns.astype(np.complex64), batch) for batch in batches])
        evidence = peaks.clip(CHANCE_PEAK, SURE_PEAK) - CHANCE_PEAK
        distances = distances_to(probe, np.stack([reference.key for reference in references]))
        record("compare", None)
        return np.asarray(1 / (1 + distances * np.exp(-PEAK_WORTH * evidence)))


def distances_to(probe: Template, keys: Array) -> Array:
    own, others = probe.key.view(np.float32)[None], keys.view(np.float32)
    return np.asarray(np.sqrt(np.asarray(simsimd.cdist(own, others, metric="sqeuclidean")).ravel()))


def _layout(level: Array) -> Array:
    """The middle square, small and whitened."""
    side = min(level.shape)
    top, left = ((length - side) // 2 for length in level.shape)
    square = level[top : top + side, left : left + side]
    small = cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    spectrum = np.fft.rfft2(small - small.mean())
    spectrum[0, 0] = 0
    return np.fft.irfft2(spectrum / (np.abs(spectrum) + 1e-6) ** WHITENING).astype(np.float16)


def _peaks(turns: Array, references: Sequence[Template]) -> Array:
    layouts = np.array([reference.detail["layout"] for reference in references], np.float32)
    correlations = np.fft.irfft2(np.fft.rfft2(layouts).conj()[:, None] * turns)
    return np.asarray(
        (correlations.max(axis=(2, 3)) / (correlations.std(axis=(2, 3)) + 1e-9)).max(axis=1)
    )

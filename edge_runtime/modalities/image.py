"""Whole images, for an embedding model that names no modality."""

from dataclasses import dataclass

import numpy as np
from PIL import Image as Pillow

from edge_runtime.capture.images import is_blank
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.errors import BundleError
from edge_runtime.domain.modality import (
    Framing,
    Modality,
    Reader,
    Recorder,
    Sample,
    Traits,
    unrecorded,
)
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities.embedding.modality import Embedded


@dataclass(frozen=True)
class WholeImages:
    kept_pixels: int = 1024 * 768  # a larger image is stored at this size, ample for any model
    traits = Traits(most_credentials=1, is_colour=True, mix_up_rate=1, door_factor=None)

    def reader(self, framing: Framing) -> Reader:
        return self

    def feed(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        if is_blank(frame):
            return Retry(Hint.BLANK)
        height, width = frame.shape[:2]
        scale = (self.kept_pixels / (height * width)) ** 0.5
        if scale >= 1:
            return Sample({"image": frame.copy()})
        size = max(1, round(width * scale)), max(1, round(height * scale))
        smaller = Pillow.fromarray(frame).resize(size, Pillow.Resampling.LANCZOS, reducing_gap=3)
        return Sample({"image": np.asarray(smaller)})

    def picture(self, sample: Sample, record: Recorder = unrecorded) -> Image | Retry:
        return sample.arrays["image"]


def load(bundle: Bundle) -> Modality:
    if not bundle.manifest.input:
        raise BundleError(f"{bundle.folder} does not say what its model takes. Export it again.")
    return Embedded(WholeImages(), bundle.manifest.input, bundle.engine("embed"))

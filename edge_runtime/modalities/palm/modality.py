"""The palm modality: every stage from a sample to its template."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2

from edge_runtime.domain.arrays import Array, Arrays, Image
from edge_runtime.domain.errors import BundleError
from edge_runtime.domain.modality import (
    Framing,
    Modality,
    Reader,
    Recorder,
    Sample,
    Template,
    Traits,
    unrecorded,
)
from edge_runtime.domain.results import Retry
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.engines import Engine
from edge_runtime.modalities.embedding.modality import Embedded
from edge_runtime.modalities.enhance import ENHANCEMENTS
from edge_runtime.modalities.palm import pictures, quality
from edge_runtime.modalities.palm.crop import crop_of
from edge_runtime.modalities.palm.index import PalmIndex
from edge_runtime.modalities.palm.prepare import prepare
from edge_runtime.modalities.palm.reader import CropReader, GuidedReader, LocatingReader
from edge_runtime.modalities.palm.template import make_template

STAGES_VERSION = 1


@dataclass(frozen=True)
class Palm:
    locator: Engine
    descriptor: Engine
    enhance: Callable[[Image], Array]
    index: PalmIndex = field(default_factory=PalmIndex)
    traits = Traits(most_credentials=2, is_colour=False, mix_up_rate=1e-4, door_factor="palm")

    def reader(self, framing: Framing) -> Reader:
        if framing.cropped:
            return CropReader()
        if framing.crop:
            return GuidedReader(framing.crop)
        return LocatingReader(self.locator, self._is_palm)

    def picture(self, sample: Sample, record: Recorder = unrecorded) -> Image | Retry:
        maps = self._describe(sample, record)
        return maps if isinstance(maps, Retry) else crop_of(sample)

    def encode(self, sample: Sample, record: Recorder = unrecorded) -> Template | Retry:
        maps = self._describe(sample, record)
        if isinstance(maps, Retry):
            return maps
        template = make_template(maps, sample)
        record("describe", lambda: pictures.signed(template.detail["fine"][..., [0, 4, 5]]))
        return template

    def _describe(self, sample: Sample, record: Recorder) -> Arrays | Retry:
        crop = crop_of(sample)
        record("crop", lambda: pictures.enlarged(crop))
        if hint := quality.judge_light(crop):
            return Retry(hint)
        prepared = prepare(crop, self.enhance)
        record("enhance", lambda: pictures.signed(prepared[..., 0]))
        maps = self.descriptor(prepared)
        relief, is_located = cv2.extractChannel(prepared, 1), "landmarks" in sample.arrays
        hint = quality.judge_content(relief, maps["verdict"], is_located=is_located)
        return Retry(hint) if hint else maps

    def _is_palm(self, crop: Image) -> bool:
        prepared = prepare(crop, self.enhance)
        return quality.is_surely_palm(prepared[..., 1], self.descriptor(prepared)["verdict"])


def load(bundle: Bundle) -> Modality:
    bundle.check_stages(STAGES_VERSION)
    enhancement = str(bundle.manifest.preprocessing.get("enhancement"))
    if enhancement not in ENHANCEMENTS:
        raise BundleError(f"{enhancement!r} is no enhancement: use {', '.join(ENHANCEMENTS)}.")
    locator, embed = bundle.engine("locate"), bundle.engine("embed")
    if wanted := bundle.manifest.input:
        # A plain model cannot tell a palm from junk, and junk matches junk.
        judge = Palm(locator, bundle.engine("judge"), ENHANCEMENTS[enhancement])
        return Embedded(judge, wanted, embed)
    return Palm(locator, embed, ENHANCEMENTS[enhancement])

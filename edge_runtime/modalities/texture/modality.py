"""The texture modality: the whole image is the sample, and the bundle names the descriptor."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from edge_runtime.capture.images import in_colours
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.modality import (
    Framing,
    Index,
    Modality,
    Reader,
    Recorder,
    Sample,
    Template,
    Traits,
    unrecorded,
)
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities.embedding.modality import Embedded
from edge_runtime.modalities.exhaustive import Exhaustive, whole_template
from edge_runtime.modalities.image import WholeImages
from edge_runtime.modalities.texture.default import TextureIndex, template_of
from edge_runtime.modalities.texture.joint import JointMaps

STAGES_VERSION = 1
SMALLEST_SIDE = 64  # the widest pattern spans 25 pixels, and the layout this many
PATCHES = WholeImages(kept_pixels=512 * 512)


@dataclass(frozen=True)
class Texture:
    describe: Callable[[Image], Template] = template_of
    index: Index = field(default_factory=TextureIndex)
    traits = Traits(most_credentials=1, is_colour=True, mix_up_rate=1, door_factor=None, kept=30)

    def reader(self, framing: Framing) -> Reader:
        return PATCHES

    def picture(self, sample: Sample, record: Recorder = unrecorded) -> Image | Retry:
        image = sample.arrays["image"]
        is_small = min(image.shape[:2]) < SMALLEST_SIDE
        return Retry(Hint.TOO_FAR) if is_small else in_colours(image, is_colour=True)

    def encode(self, sample: Sample, record: Recorder = unrecorded) -> Template | Retry:
        if isinstance(picture := self.picture(sample), Retry):
            return picture
        template = self.describe(picture)
        record("describe", None)
        return template


def joint(maps: JointMaps) -> Texture:
    def likeness(probe: Array, references: Array) -> Array:
        return np.asarray(1 / (1 + maps.distances(probe, references).clip(0, None)))

    return Texture(lambda image: whole_template(maps.describe(image)), Exhaustive(likeness))


def load(bundle: Bundle) -> Modality:
    bundle.check_stages(STAGES_VERSION)
    if wanted := bundle.manifest.input:
        return Embedded(Texture(), wanted, bundle.engine("embed"))
    is_joint = "colour" in bundle.manifest.preprocessing
    return joint(bundle.preprocessing(JointMaps)) if is_joint else Texture()

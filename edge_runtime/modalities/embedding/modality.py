"""A modality's own way to read samples, with a plain embedding model to describe them."""

from dataclasses import dataclass, field

from edge_runtime.capture.images import to_opencv
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.modality import (
    Framing,
    Reader,
    Recorder,
    Sample,
    Sampler,
    Template,
    Traits,
    unrecorded,
)
from edge_runtime.domain.results import Retry
from edge_runtime.inference.engines import Engine
from edge_runtime.inference.manifest import ModelInput
from edge_runtime.modalities.embedding.index import CosineIndex, vector_template
from edge_runtime.modalities.embedding.tensor import normalised, shaped

OUTPUT = "embedding"  # export gives this name to the tensor that was chosen


@dataclass(frozen=True)
class Embedded:
    sampler: Sampler
    wanted: ModelInput
    network: Engine
    index: CosineIndex = field(default_factory=CosineIndex)

    @property
    def traits(self) -> Traits:
        return self.sampler.traits

    def reader(self, framing: Framing) -> Reader:
        return self.sampler.reader(framing)

    def picture(self, sample: Sample, record: Recorder = unrecorded) -> Image | Retry:
        return self.sampler.picture(sample, record)

    def encode(self, sample: Sample, record: Recorder = unrecorded) -> Template | Retry:
        picture = self.picture(sample, record)
        if isinstance(picture, Retry):
            return picture
        seen = shaped(picture, self.wanted)
        record("input", lambda: to_opencv(seen))
        template = vector_template(self.network(normalised(seen, self.wanted))[OUTPUT])
        record("embed", None)
        return template

"""The gait modality: the energy image, or the network that the bundle holds."""

from dataclasses import dataclass, field
from functools import reduce
from typing import Literal

import msgspec

from edge_runtime.domain.modality import (
    Collector,
    Framing,
    Recorder,
    Sample,
    SetModality,
    Template,
    Traits,
    unrecorded,
)
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities.embedding.index import CosineIndex, vector_template
from edge_runtime.modalities.gait.describers import Describer, EnergyImage, Network
from edge_runtime.modalities.gait.silhouette import unpacked
from edge_runtime.modalities.gait.walker import Walker

STAGES_VERSION = 1


class Recipe(msgspec.Struct, frozen=True):
    height: Literal[64, 128] = 64


@dataclass(frozen=True)
class Gait:
    describer: Describer
    index: CosineIndex = field(default_factory=CosineIndex)
    # One person's walks, from other sides or in other clothes, differ more than strangers' do.
    traits = Traits(most_credentials=1, is_colour=True, mix_up_rate=1, door_factor=None, kept=50)

    def collector(self, framing: Framing) -> Collector:
        return Walker(self.describer)

    def encode(self, sample: Sample, record: Recorder = unrecorded) -> Template:
        summary = reduce(self.describer.fold, unpacked(sample.arrays["silhouettes"]), None)
        assert summary is not None
        return vector_template(self.describer.vector(summary))


def load(bundle: Bundle) -> SetModality:
    bundle.check_stages(STAGES_VERSION)
    if not bundle.manifest.graphs:
        return Gait(EnergyImage())
    height = bundle.preprocessing(Recipe).height
    return Gait(Network(bundle.engine("embed"), bundle.engine("head"), height))

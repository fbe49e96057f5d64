"""Preprocess and infer: from a frame to a template, for whichever modality the bundle is."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import cast

from edge_runtime.capture.files import Clip, clips_of
from edge_runtime.capture.images import to_opencv
from edge_runtime.capture.sources import clip_images
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.modality import (
    Capture,
    Framing,
    Modality,
    Recorder,
    Sample,
    SetModality,
    unrecorded,
)
from edge_runtime.domain.results import Retry
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.matching.decision import Policy
from edge_runtime.modalities import load_modality


@dataclass(frozen=True)
class Pipeline:
    bundle: Bundle
    modality: Modality | SetModality
    framing: Framing
    settings: Settings

    @classmethod
    def load(cls, bundle: Bundle, settings: Settings, *, cropped: bool = False) -> "Pipeline":
        return cls(bundle, load_modality(bundle), Framing(cropped, settings.crop), settings)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process loads the bundle for itself."""
        return partial(Pipeline.load, cropped=self.framing.cropped), (self.bundle, self.settings)

    @property
    def policy(self) -> Policy:
        return Policy.of(self.bundle.manifest.calibration, self.settings.matching.false_match_rate)

    @property
    def is_colour(self) -> bool:
        return self.modality.traits.is_colour

    @cached_property
    def sets(self) -> SetModality | None:
        """The modality, if it makes one sample of many frames."""
        return self.modality if isinstance(self.modality, SetModality) else None

    def clips(self, files: Iterable[Path]) -> list[Clip]:
        return clips_of(files, as_sets=bool(self.sets))

    def same_subject(self, comparisons: int) -> float:
        """The score from which the best of these pairs, offered as one person's, is taken to be."""
        rate = self.modality.traits.mix_up_rate
        return 0 if rate == 1 else self.policy.alike(comparisons, rate)

    def sample(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        """Not for sets."""
        return cast(Modality, self.modality).reader(self.framing).feed(frame, record)

    def capture(self, frame: Image, record: Recorder = unrecorded) -> Capture | Retry:
        return self.capture_all([frame], record)

    def capture_all(
        self, frames: Iterable[Image], record: Recorder = unrecorded
    ) -> Capture | Retry:
        """The frames of one input. Only a set has more than one."""
        if not self.sets:
            [frame] = frames
            record("frame", lambda: to_opencv(frame))
            sample = self.sample(frame, record)
            return sample if isinstance(sample, Retry) else self.describe(sample, record)
        collector = self.sets.collector(self.framing)
        for frame in frames:
            collector.feed(frame, record)
        return collector.take(record)

    def read(self, clip: Clip, record: Recorder = unrecorded) -> Capture | Retry:
        return self.capture_all(clip_images(clip, is_colour=self.is_colour), record)

    def describe(self, sample: Sample, record: Recorder = unrecorded) -> Capture | Retry:
        template = self.modality.encode(sample, record)
        return template if isinstance(template, Retry) else Capture(sample, template)

    def describe_all(self, samples: Iterable[Sample]) -> list[Capture]:
        """Those that this model can use."""
        return [one for one in map(self.describe, samples) if isinstance(one, Capture)]

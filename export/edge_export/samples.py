"""A user's images as the device would sample them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from edge_export.convert.source import Remark
from edge_export.detector import read_detector
from edge_runtime.capture.files import identities_in
from edge_runtime.capture.images import read_image
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Framing, Sample, Sampler, SetModality
from edge_runtime.domain.progress import Progress, no_progress
from edge_runtime.domain.results import Retry
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities import load_modality
from edge_runtime.modalities.face import modality as face
from edge_runtime.modalities.face.align import FRAMINGS
from edge_runtime.modalities.face.detect import Detector
from edge_runtime.modalities.image import WholeImages
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import camera, rig

if TYPE_CHECKING:
    from edge_export.convert.bundles import Contents

DRAWN = 8


@dataclass(frozen=True)
class Seen:
    path: Path
    sample: Sample
    picture: Image


@dataclass(frozen=True)
class Reading:
    modality: str
    settings: Settings = field(default_factory=Settings)
    cropped: bool = False
    progress: Progress = no_progress
    detector: Path | None = None  # for faces: where YuNet is, unless it is to come from the hub
    framing: str = "arcface"

    @cached_property
    def shipped(self) -> Bundle | None:
        return Bundle.shipped(self.modality)

    @property
    def rates(self) -> dict[str, float]:
        """A new model is held to the same rates as the one that it replaces."""
        calibration = self.shipped.manifest.calibration if self.shipped else None
        names = ("default_rate", "lowest_rate", "fewest_comparisons")
        return {name: getattr(calibration, name) for name in names if calibration}

    @cached_property
    def sampler(self) -> Sampler:
        if self.modality == "face":
            return face.Faces(Detector(self._yunet), FRAMINGS[self.framing])
        return cast(Sampler, load_modality(self.shipped)) if self.shipped else WholeImages()

    def equip(self, contents: "Contents") -> None:
        """Give a bundle what finds and judges this modality's samples."""
        if self.modality == "face":
            contents.preprocessing = {"stages": face.STAGES_VERSION, "framing": self.framing}
            contents.add_asset("detector", "detector.onnx", self._yunet)
        elif self.shipped:
            judging = {"locate": "locate", "judge": "embed"} if self.shipped.manifest.graphs else {}
            contents.borrow(self.shipped, judging)

    @cached_property
    def _yunet(self) -> bytes:
        return read_detector(self.detector)

    def see(self, paths: Sequence[Path], refusals: Counter[str]) -> Iterator[Seen]:
        """The usable images. Why the others are not is counted in `refusals`."""
        reader = self.sampler.reader(Framing(self.cropped, self.settings.crop))
        for path in self.progress(paths, "reading", len(paths)):
            try:
                sample = reader.feed(read_image(path, is_colour=self.sampler.traits.is_colour))
            except InputError:
                refusals["unreadable"] += 1
                continue
            picture = sample if isinstance(sample, Retry) else self.sampler.picture(sample)
            if isinstance(picture, Retry):
                refusals[picture.hint] += 1
            elif isinstance(sample, Sample):
                yield Seen(path, sample, picture)

    def sets_in(
        self, folder: Path, remark: Remark, modality: SetModality | None = None
    ) -> dict[str, dict[str, Sample]]:
        """Each identity's usable sets, by name, as the shipped model or `modality` reads them."""
        assert self.shipped
        pipeline = Pipeline.load(self.shipped, self.settings, cropped=self.cropped)
        pipeline = replace(pipeline, modality=modality or pipeline.modality)
        refusals: Counter[str] = Counter()
        sets: dict[str, dict[str, Sample]] = defaultdict(dict)
        clips = [
            (identity, clip)
            for identity, media in identities_in(folder).items()
            for clip in pipeline.clips(media)
        ]
        for identity, clip in self.progress(clips, "reading", len(clips)):
            try:
                capture = pipeline.read(clip)
            except InputError:
                refusals["unreadable"] += 1
                continue
            if isinstance(capture, Retry):
                refusals[capture.hint] += 1
            else:
                sets[identity][str(clip.path.relative_to(folder))] = capture.sample
        if refusals:
            remark(f"Left out: {told(refusals)}.")
        return sets


def told(refusals: Counter[str]) -> str:
    return ", ".join(f"{count} {why}" for why, count in refusals.most_common())


def drawn_pictures() -> list[Image]:
    """Palms and clutter that show nobody, for a bundle's self-test."""
    rng = np.random.default_rng(0)
    palms = [camera.close_up(camera.hand_of(person), person) for person in range(DRAWN)]
    scenes = [np.dstack([rig.clutter(rng, (128, 128)) for _ in "rgb"]) for _ in range(DRAWN)]
    return palms + [(255 * scene.clip(0, 1)).astype(np.uint8) for scene in scenes]

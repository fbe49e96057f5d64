"""The image-set modality: views become vectors, and the vectors a subspace."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import cv2
import msgspec
import numpy as np

from edge_runtime.capture.images import in_colours, to_opencv
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.errors import BundleError
from edge_runtime.domain.modality import (
    Capture,
    Collector,
    Framing,
    Reader,
    Recorder,
    Sample,
    Sampler,
    SetModality,
    Template,
    Traits,
    unrecorded,
)
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities import load_modality
from edge_runtime.modalities.embedding.modality import Embedded
from edge_runtime.modalities.exhaustive import Exhaustive, whole_template
from edge_runtime.modalities.image import WholeImages
from edge_runtime.modalities.image_set.features import FEATURES
from edge_runtime.modalities.image_set.subspace import Method

STAGES_VERSION = 1
FEWEST_VIEWS = 3
MOST_VIEWS = 96  # a longer set is thinned evenly to between half of this and this
SMALL_VIEWS = WholeImages(kept_pixels=128 * 128)
SHOWN_SIDE, SHOWN_ACROSS = 64, 3


class Recipe(msgspec.Struct, frozen=True):
    """The manifest's `preprocessing`, beside what the model that gives the features needs."""

    set_stages: int
    features: str  # one of `FEATURES`, or the modality of the model that the bundle holds
    dimension: Annotated[int, msgspec.Meta(ge=1, le=MOST_VIEWS)]
    compactness: Annotated[float, msgspec.Meta(gt=0, le=1)] = 1


@dataclass(frozen=True)
class Features:
    sampler: Sampler
    vector: Callable[[Sample], Array | Retry]

    @classmethod
    def plain(cls, name: str) -> "Features":
        return cls(SMALL_VIEWS, lambda view: FEATURES[name](view.arrays["image"]))

    @classmethod
    def of(cls, bundle: Bundle) -> "Features":
        """Another model's embeddings."""
        if isinstance(model := load_modality(bundle), SetModality):
            raise BundleError(f"{bundle.folder} describes whole sets, not single views.")

        def vector(view: Sample) -> Array | Retry:
            if isinstance(template := model.encode(view), Retry):
                return template
            numbers = np.float32 if isinstance(model.index, Exhaustive) else np.int8
            return template.detail.get("vector", template.key.view(numbers)).astype(np.float32)

        is_whole = isinstance(model, Embedded) and isinstance(model.sampler, WholeImages)
        return cls(SMALL_VIEWS if is_whole else model, vector)

    @property
    def kind(self) -> str:
        """What a view holds. Only features of the same kind can read it."""
        sampler = self.sampler
        return type(sampler.sampler if isinstance(sampler, Embedded) else sampler).__name__

    def vectors(self, sample: Sample) -> Array | Retry:
        if str(sample.arrays["kind"]) != self.kind:
            return Retry(Hint.FEW_VIEWS)
        outcomes = [self.vector(view) for view in _views_in(sample)]
        vectors = [one for one in outcomes if not isinstance(one, Retry)]
        return np.stack(vectors) if len(vectors) >= FEWEST_VIEWS else Retry(Hint.FEW_VIEWS)


@dataclass(frozen=True)
class ImageSet:
    features: Features
    method: Method

    @property
    def traits(self) -> Traits:
        is_colour = self.features.sampler.traits.is_colour
        return Traits(1, is_colour, mix_up_rate=1, door_factor=None, kept=20)

    @property
    def index(self) -> Exhaustive:
        return Exhaustive(self.method.likeness)

    def collector(self, framing: Framing) -> Collector:
        return Views(self, self.features.sampler.reader(framing))

    def encode(self, sample: Sample, record: Recorder = unrecorded) -> Template | Retry:
        if isinstance(vectors := self.features.vectors(sample), Retry):
            return vectors
        record("features", None)
        template = whole_template(self.method.basis(vectors))
        record("subspace", None)
        return template


class Views:
    def __init__(self, modality: ImageSet, reader: Reader) -> None:
        self._modality, self._reader = modality, reader
        self._begin()

    @property
    def is_full(self) -> bool:
        return self._seen >= MOST_VIEWS

    def feed(self, frame: Image, record: Recorder = unrecorded) -> Retry | None:
        if self._seen % self._step == 0:
            if isinstance(view := self._reader.feed(frame), Retry):
                self._hints[view.hint] += 1
                return view
            self._views.append(view)
        self._seen += 1
        if len(self._views) > MOST_VIEWS:
            del self._views[1::2]
            self._step *= 2
        return None

    def take(self, record: Recorder = unrecorded) -> Capture | Retry:
        views, hints = self._views, self._hints
        self._begin()
        if not views:
            return Retry(max(hints, key=hints.__getitem__, default=Hint.BLANK))
        shown = _contact_sheet(views)
        record("views", lambda: to_opencv(shown))
        arrays = {
            f"{place}.{name}": array
            for place, view in enumerate(views)
            for name, array in view.arrays.items()
        }
        sample = Sample(arrays | {"image": shown, "kind": np.array(self._modality.features.kind)})
        template = self._modality.encode(sample, record)
        return template if isinstance(template, Retry) else Capture(sample, template)

    def _begin(self) -> None:
        self._views: list[Sample] = []
        self._hints: Counter[Hint] = Counter()
        self._seen, self._step = 0, 1


def load(bundle: Bundle) -> SetModality:
    manifest, recipe = bundle.manifest, bundle.preprocessing(Recipe)
    bundle.check_stages(STAGES_VERSION, "set_stages")
    if recipe.features in FEATURES:
        features = Features.plain(recipe.features)
    elif recipe.features == manifest.modality:
        raise BundleError(f"{bundle.folder} names no features. Train it again.")
    else:
        features = Features.of(bundle.with_manifest(modality=recipe.features))
    file = manifest.assets.get("projection")
    projection = bundle.arrays(file)["projection"] if file else None
    return ImageSet(features, Method(recipe.dimension, recipe.compactness, projection))


def _views_in(sample: Sample) -> list[Sample]:
    views: dict[str, dict[str, Array]] = {}
    for key, array in sample.arrays.items():
        place, _, name = key.partition(".")
        if name:
            views.setdefault(place, {})[name] = array
    return [Sample(arrays) for arrays in views.values()]


def _contact_sheet(views: Sequence[Sample]) -> Image:
    places = np.linspace(0, len(views) - 1, SHOWN_ACROSS**2).astype(int).reshape(SHOWN_ACROSS, -1)

    def tile(place: int) -> Image:
        image = in_colours(views[place].arrays["image"], is_colour=True)
        return cv2.resize(image, (SHOWN_SIDE, SHOWN_SIDE), interpolation=cv2.INTER_AREA)

    return np.vstack([np.hstack([tile(place) for place in row]) for row in places])

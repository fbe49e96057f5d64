"""`face-wavelet`: an SVM names a person, and their nearest enrolled image must be near enough."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from edge_runtime.domain.arrays import Array, Arrays, Image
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
from edge_runtime.domain.people import name_key
from edge_runtime.domain.results import Retry
from edge_runtime.inference.manifest import Calibration
from edge_runtime.matching.tails import cautious, tail_of
from edge_runtime.modalities.embedding.index import CosineIndex, vector_template
from edge_runtime.modalities.face import eigenfaces, svm
from edge_runtime.modalities.face.eigenfaces import Projection
from edge_runtime.modalities.fitted import Refit

FEWEST_PEOPLE = 5
RATE = 0.01  # of strangers' attempts. A site's few people cannot show a lower one.
SAME_IMAGE = 0.98
UNKNOWN = -1


@dataclass(frozen=True)
class Fit:
    """It keeps its training faces, so that a device can fit it again without one person."""

    faces: Array
    labels: Array
    names: Array  # for each face, a digest of its folder's name
    low_pass: Array
    weights: Array  # of the views
    projection: Projection
    machine: Arrays = field(default_factory=dict)

    @classmethod
    def of(
        cls, faces: Array, labels: Array, names: Array, low_pass: Array, weights: Array
    ) -> tuple["Fit", Calibration]:
        varied = eigenfaces.varied_features(faces, low_pass, weights)
        impostor = eigenfaces.unseen_scores(varied, labels)[1]
        tail = tail_of(impostor, "its own people, in turn", len(np.unique(labels)), is_cosine=True)
        calibration = cautious(tail, None, default_rate=RATE, lowest_rate=RATE / 10)
        projection = eigenfaces.fit_projection(varied, labels)
        return cls(faces, labels, names, low_pass, weights, projection), calibration

    def vector(self, views: Array) -> Array:
        return self.projection(eigenfaces.features(views, self.low_pass, self.weights))

    @cached_property
    def vectors(self) -> Array:
        return np.array([self.vector(views) for views in self.faces])

    def pack(self) -> bytes:
        own = {
            name: getattr(self, name)
            for name in ("faces", "labels", "names", "low_pass", "weights")
        }
        machine = {f"svm.{name}": array for name, array in self.machine.items()}
        arrays = own | vars(self.projection) | machine
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    @classmethod
    def unpack(cls, packed: bytes) -> "Fit":
        with np.load(io.BytesIO(packed)) as file:
            arrays = dict(file)
        machine = {name[4:]: arrays.pop(name) for name in list(arrays) if name.startswith("svm.")}
        projection = Projection(arrays.pop("mean"), arrays.pop("basis"))
        return cls(**arrays, projection=projection, machine=machine)


def digest(name: str) -> str:
    return hashlib.sha256(name_key(name).encode()).hexdigest()[:16]


class VetoingIndex(CosineIndex):
    def score(
        self, probe: Template, references: Sequence[Template], record: Recorder = unrecorded
    ) -> Array:
        """An image that the SVM was fitted on counts only if the SVM names its person."""
        fitted_as = np.array([reference.detail["fitted_as"] for reference in references])
        is_allowed = (fitted_as == UNKNOWN) | (fitted_as == probe.detail["named"])
        return np.asarray(super().score(probe, references, record) * is_allowed)


@dataclass(frozen=True)
class Wavelet:
    faces: Sampler
    fit: Fit
    index: VetoingIndex = field(default_factory=VetoingIndex)

    @property
    def traits(self) -> Traits:
        return replace(self.faces.traits, mix_up_rate=1)  # it is too weak to check an enrolment

    def reader(self, framing: Framing) -> Reader:
        return self.faces.reader(framing)

    def picture(self, sample: Sample, record: Recorder = unrecorded) -> Image | Retry:
        return self.faces.picture(sample, record)

    def encode(self, sample: Sample, record: Recorder = unrecorded) -> Template | Retry:
        if isinstance(refusal := self.picture(sample), Retry):
            return refusal
        fit, views = self.fit, eigenfaces.views_of(sample)
        record("views", lambda: np.hstack(list(views)))
        vector, named, fitted_as = fit.vector(views), UNKNOWN, UNKNOWN
        if fit.machine:
            named = svm.classify(fit.machine, vector)
            fitted_as = named if (fit.machine["support"] @ vector).max() > SAME_IMAGE else UNKNOWN
        plain = vector_template(vector)
        labels = {"named": np.array(named), "fitted_as": np.array(fitted_as)}
        return Template(plain.key, {**plain.detail, **labels})

    def labels_of(self, name: str, samples: Sequence[Sample], threshold: float) -> set[int]:
        """Those that were fitted under this name, or to a face that is like one of these."""
        fit = self.fit
        is_theirs = fit.names == digest(name)
        for sample in samples:
            scores = fit.vectors @ fit.vector(eigenfaces.views_of(sample))
            is_theirs[scores.argmax()] |= scores.max() >= threshold
        return set(fit.labels[is_theirs].tolist())

    def without(self, labels: Sequence[int]) -> Refit | None:
        """None if too few are left. The SVM goes too, since fitting one takes scikit-learn."""
        old, kept = self.fit, ~np.isin(self.fit.labels, labels)
        if (people := len(np.unique(old.labels[kept]))) < FEWEST_PEOPLE:
            return None
        rest = old.faces[kept], old.labels[kept], old.names[kept]
        fit, calibration = Fit.of(*rest, old.low_pass, old.weights)
        return Refit(fit.pack(), calibration, people)

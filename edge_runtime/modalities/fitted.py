"""A model that was fitted to a site's own people holds their data, and must be able to forget."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from edge_runtime.domain.modality import Sample
from edge_runtime.inference.manifest import Calibration

FIT = "fit"  # the asset that holds them. The modality of a bundle that has one is `Fitted`.


class Refit(NamedTuple):
    content: bytes
    calibration: Calibration
    people: int


class Fitted(Protocol):
    def labels_of(self, name: str, samples: Sequence[Sample], threshold: float) -> set[int]:
        """Which of those that it was fitted to may be this person."""

    def without(self, labels: Sequence[int]) -> Refit | None:
        """None if too few are left."""

"""Templates that are one vector, compared by their cosine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import simsimd

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.keys import Keys
from edge_runtime.domain.modality import Recorder, Template, unrecorded
from edge_runtime.inference.measures import cosine


def vector_template(embedding: Array) -> Template:
    """The detail is the unit `vector`, and the key is the same in `int8`."""
    vector = np.nan_to_num(embedding.ravel(), nan=0, posinf=0, neginf=0).astype(np.float64)
    vector /= np.linalg.norm(vector) or 1  # a zero vector stays so, and resembles nothing
    key = np.rint(vector * (127 / (np.abs(vector).max() or 1))).astype(np.int8)
    return Template(key, {"vector": vector.astype(np.float32)})


class CosineIndex:
    scores_cosines = True
    shortlist = 4

    def rank(self, probe: Template, keys: Keys) -> Array:
        distances = simsimd.cdist(
            probe.key[None], keys.values, metric="cosine", out_dtype="float32"
        )
        return -np.asarray(distances).ravel()

    def score(
        self, probe: Template, references: Sequence[Template], record: Recorder = unrecorded
    ) -> Array:
        vectors = np.array([reference.detail["vector"] for reference in references])
        record("compare", None)
        return np.asarray((vectors @ probe.detail["vector"]).clip(0, 1))


@dataclass(frozen=True)
class CosineSetIndex(CosineIndex):
    """A person is also the subspace of one dimension through their templates."""

    allowance: float

    def score_set(self, probe: Template, references: Sequence[Template]) -> float:
        """Averaging takes out noise, which brings strangers nearer too: hence the allowance."""
        middle = np.sum([reference.detail["vector"] for reference in references], axis=0)
        return cosine(probe.detail["vector"], middle) - self.allowance * (1 - 1 / len(references))

"""An index for templates that have no cheap summary: the key is all of the template."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.keys import Keys
from edge_runtime.domain.modality import Recorder, Template, unrecorded


def whole_template(numbers: Array) -> Template:
    return Template(np.ascontiguousarray(numbers, np.float32).ravel().view(np.int8), {})


@dataclass(frozen=True)
class Exhaustive:
    likeness: Callable[[Array, Array], Array]  # of one row of numbers to many, from 0 to 1
    scores_cosines = True
    shortlist = 4

    def rank(self, probe: Template, keys: Keys) -> Array:
        return self.likeness(probe.key.view(np.float32), keys.values.view(np.float32))

    def score(
        self, probe: Template, references: Sequence[Template], record: Recorder = unrecorded
    ) -> Array:
        numbers = np.array([reference.key for reference in references]).view(np.float32)
        scores = self.likeness(probe.key.view(np.float32), numbers)
        record("compare", None)
        return scores.clip(0, 1)

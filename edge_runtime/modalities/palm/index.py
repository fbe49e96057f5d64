"""Score a palm against others: search poses coarsely, refine, correlate, discount dirt and luck."""

from collections.abc import Sequence

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.keys import Keys
from edge_runtime.domain.modality import Recorder, Template, unrecorded
from edge_runtime.modalities.palm import pictures
from edge_runtime.modalities.palm.align import Aligner
from edge_runtime.modalities.palm.poses import full_search, near_search
from edge_runtime.modalities.palm.template import each
from edge_runtime.modalities.palm.tiles import stack
from edge_runtime.modalities.palm.window import dirt_allowance

BATCH = 32  # references at once: their maps stay in the processor's cache

USUAL_SMOOTHNESS = 0.07
ROUGHEST = 0.02  # noise earns no further benefit of the doubt
LUCK_GROWTH = 4.5  # levels strangers' scores across sensors, sharp and blurred


class PalmIndex:
    scores_cosines = False
    shortlist = 5  # one person's best three, and rivals

    def rank(self, probe: Template, keys: Keys) -> Array:
        search = near_search() if probe.detail["located"] else full_search(is_located=False)
        return search.likeness(probe.detail["coarse"], keys)

    def score(
        self, probe: Template, references: Sequence[Template], record: Recorder = unrecorded
    ) -> Array:
        aligner, poses = Aligner(probe.detail["fine"]), _coarse_poses(probe, references)
        batches = (np.s_[at : at + BATCH] for at in range(0, len(references), BATCH))
        return np.concatenate(
            [_score(aligner, probe, references[batch], poses[batch], record) for batch in batches]
        )


def find_poses(probe: Template, references: Sequence[Template]) -> Array:
    """Where the probe lies in each reference, as scoring finds it."""
    maps, poses = stack(references), _coarse_poses(probe, references)
    return _refined(Aligner(probe.detail["fine"]), probe, maps, poses)


def _coarse_poses(probe: Template, references: Sequence[Template]) -> Array:
    keys = np.array([reference.key for reference in references])
    search = full_search(is_located=bool(probe.detail["located"]))
    return search.best_poses(probe.detail["coarse"], keys)


def _refined(aligner: Aligner, probe: Template, maps: Array, poses: Array) -> Array:
    # Without landmarks, the size of a crop is less sure, and its pose takes longer to settle.
    for _ in range(1 if probe.detail["located"] else 2):
        poses = aligner.refine(maps, poses)
    return poses


def _score(
    aligner: Aligner,
    probe: Template,
    references: Sequence[Template],
    poses: Array,
    record: Recorder,
) -> Array:
    maps = stack(references)
    poses = _refined(aligner, probe, maps, poses)
    blocks, means = aligner.agreement(maps, poses)
    dirt = dirt_allowance(aligner, probe, references, poses, blocks, means)
    scores: Array = (means - dirt) / _luck(probe, references)
    record("align", lambda: pictures.agreement(blocks[scores.argmax()]))
    return scores.clip(0, 1)


def _luck(probe: Template, references: Sequence[Template]) -> Array:
    """A smooth map holds fewer independent details, so strangers agree with it more by chance.

    Dividing this out is what lets one threshold serve sharp and soft sensors alike.
    """
    smoothness = (each(references, "smoothness") + probe.detail["smoothness"]) / 2
    return np.asarray(np.exp(LUCK_GROWTH * (np.maximum(smoothness, ROUGHEST) - USUAL_SMOOTHNESS)))

"""Score a palm against others: search poses coarsely, refine, correlate, discount dirt."""

from collections.abc import Sequence

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Recorder, Template, unrecorded
from edge_runtime.modalities.palm import pictures
from edge_runtime.modalities.palm.align import Aligner, stack
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.poses import near_search, wide_search

BATCH = 32  # references at once: their maps stay in the processor's cache

USUAL_SMOOTHNESS = 0.07
ROUGHEST = 0.02  # noise earns no further benefit of the doubt
LUCK_GROWTH = 2.9  # levels strangers' scores across sensors, sharp and blurred

HARMLESS = 0.18  # a score this low matches nobody, whatever its cause
UNSEEN_DIRT = 0.09
STILLNESS = (0.5, 0.8)  # the share of a score that is unmoved: where doubt begins, and is full
CLEAN = 0.015  # the dirt that the network reports for clean windows
DIRT_WEIGHT = 2.0  # the most that is taken off a score, per unit of dirt: it is an estimate
DIRT_REACH = 16  # pixels: a pose this near the window's own can pick up its dirt


class PalmIndex:
    def rank(self, probe: Template, keys: Array) -> Array:
        search = near_search() if probe.detail["located"] else wide_search()
        return search.likeness(probe.detail["coarse"], keys)

    def score(
        self, probe: Template, references: Sequence[Template], record: Recorder = unrecorded
    ) -> Array:
        aligner = Aligner(probe.detail["fine"])
        keys = np.stack([reference.key for reference in references])
        poses = wide_search().best_poses(probe.detail["coarse"], keys)
        batches = (np.s_[at : at + BATCH] for at in range(0, len(references), BATCH))
        return np.concatenate(
            [_score(aligner, probe, references[batch], poses[batch], record) for batch in batches]
        )


def _score(
    aligner: Aligner,
    probe: Template,
    references: Sequence[Template],
    poses: Array,
    record: Recorder,
) -> Array:
    maps = _fine_maps(references)
    poses = aligner.correlate(maps, poses).refine(poses)
    correlations = aligner.correlate(maps, poses)
    scores = correlations.score()
    scores -= _dirt_allowance(aligner, probe, references, poses, scores)
    scores /= _luck(probe, references)
    record("align", lambda: pictures.agreement(correlations.blocks()[:, scores.argmax()]))
    return np.asarray(scores.clip(0, 1))


def _luck(probe: Template, references: Sequence[Template]) -> Array:
    """A smooth map holds fewer independent details, so strangers agree with it more by chance.

    Dividing this out is what lets one threshold serve sharp and soft sensors alike.
    """
    smoothness: Array = (_each(references, "smoothness") + probe.detail["smoothness"]) / 2
    return np.exp(LUCK_GROWTH * (np.maximum(smoothness, ROUGHEST) - USUAL_SMOOTHNESS))


def _dirt_allowance(
    aligner: Aligner, probe: Template, references: Sequence[Template], poses: Array, scores: Array
) -> Array:
    """How much of each score may be dirt on the window, which stays put on the sensor.

    At most, it is what agrees when nothing is moved. Dirt that the network sees in both images is
    allowed for in full. Some dirt passes for veins, so a score that is nearly all unmoved
    agreement loses a little too: a true palm that still has plenty to spare.
    """
    still, allowance = _still_poses(probe, references), np.zeros_like(scores)
    rows = np.flatnonzero((np.abs(poses[:, 2] - still[:, 2]) < DIRT_REACH) & (scores > HARMLESS))
    if len(rows):
        suspects = [references[row] for row in rows.tolist()]
        unmoved = aligner.rigid(_fine_maps(suspects), still[rows]).clip(0, None)
        dirt = np.sqrt(_each(suspects, "dirt").clip(0, None) * max(0, probe.detail["dirt"]))
        seen = DIRT_WEIGHT * (dirt - CLEAN).clip(0, None)
        unseen = np.interp(unmoved / scores[rows], STILLNESS, (0, UNSEEN_DIRT))
        allowance[rows] = np.minimum(unmoved, np.maximum(seen, unseen))
    return allowance


def _fine_maps(references: Sequence[Template]) -> Array:
    return stack([reference.detail["fine"] for reference in references])


def _still_poses(probe: Template, references: Sequence[Template]) -> Array:
    """The poses that take each point of the sensor to itself."""
    centre, edge = probe.detail["placement"]
    centres, edges = _each(references, "placement").T
    turn = edge / edges
    return np.stack([turn, turn * 1j, (centre - centres) * CROP_SIZE / edges], axis=1)


def _each(references: Sequence[Template], name: str) -> Array:
    return np.array([reference.detail[name] for reference in references])

"""How much of a score may be dirt on the window, which stays put on the sensor.

At most, it is what agrees when nothing is moved. Dirt that the network sees in both images is
allowed for in full. Some dirt passes for veins, but gives itself away: it agrees only unmoved, and
only in patches, where a true palm agrees all over. A free hand hardly ever returns to the very same
pixels, so there stillness alone is cause for doubt.
"""

from collections.abc import Sequence

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Template
from edge_runtime.modalities.palm.align import Aligner
from edge_runtime.modalities.palm.crop import CROP_SIZE
from edge_runtime.modalities.palm.template import each
from edge_runtime.modalities.palm.tiles import stack

HARMLESS = 0.18  # a score this low matches nobody, whatever its cause
REACH = 16  # pixels: a pose this near the sensor's own can pick up its dirt

CLEAN = 0.015  # the dirt that the network reports for clean windows
SEEN_WEIGHT = 2.0  # its figure is an estimate, and of an average

UNSEEN = 0.12  # what scratches add to a stranger's score on a guided rig
STILLNESS = (0.45, 0.75)  # unmoved agreement over the score: where doubt begins, and is full
EVENNESS = (0.52, 0.66)  # the weak blocks over the score: up to where doubt is full, and where none
WEAK_BLOCK = 5  # by rank: a tenth of the way up

UNSEEN_IF_FREE = 0.24  # a true palm in the very same pose has this much to spare
STILLNESS_IF_FREE = (0.6, 0.85)


def dirt_allowance(
    aligner: Aligner,
    probe: Template,
    references: Sequence[Template],
    poses: Array,
    blocks: Array,
    scores: Array,
) -> Array:
    still, allowance = _still_poses(probe, references), np.zeros(len(scores), np.float32)
    [rows] = ((np.abs(poses[:, 2] - still[:, 2]) < REACH) & (scores > HARMLESS)).nonzero()
    if len(rows):
        suspects = [references[row] for row in rows.tolist()]
        unmoved = aligner.rigid(stack(suspects), still[rows]).clip(0, 1)
        weak = np.sort(blocks[rows])[:, WEAK_BLOCK]
        unseen = _unseen(unmoved / scores[rows], weak / scores[rows], bool(probe.detail["located"]))
        allowance[rows] = np.minimum(unmoved, np.maximum(_seen(probe, suspects), unseen))
    return allowance


def _seen(probe: Template, references: Sequence[Template]) -> Array:
    shared = np.sqrt(each(references, "dirt").clip(0, None) * max(0, probe.detail["dirt"]))
    return np.asarray(SEEN_WEIGHT * (shared - CLEAN))


def _unseen(stillness: Array, evenness: Array, is_free: bool) -> Array:
    patchy = np.interp(stillness, STILLNESS, (0, UNSEEN)) * np.interp(evenness, EVENNESS, (1, 0))
    too_still = np.interp(stillness, STILLNESS_IF_FREE, (0, UNSEEN_IF_FREE))
    return np.asarray(np.maximum(patchy, is_free * too_still))


def _still_poses(probe: Template, references: Sequence[Template]) -> Array:
    """The poses that take each point of the sensor to itself."""
    own_centre, own_edge = probe.detail["placement"].tolist()
    places = (reference.detail["placement"].tolist() for reference in references)
    poses = [
        (own_edge / edge, own_edge / edge * 1j, (own_centre - centre) * CROP_SIZE / edge)
        for centre, edge in places
    ]
    return np.array(poses, np.complex64)

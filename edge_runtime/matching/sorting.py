"""Sort one person's captures into subjects (a left and a right palm), and keep the best of each."""

from collections.abc import Sequence

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Index, Template

VARIETY = 0.5  # how much a capture loses for repeating one that is already kept


def likenesses(index: Index, templates: Sequence[Template]) -> Array:
    scores = np.zeros((len(templates), len(templates)))
    for row in range(1, len(templates)):
        scores[row, :row] = index.score(templates[row], templates[:row])
    return scores + scores.T


def linked_groups(scores: Array, threshold: float) -> list[list[int]]:
    """Captures joined by chains of scores over `threshold`, the largest group first."""
    groups: list[list[int]] = []
    for row in range(len(scores)):
        joined = [group for group in groups if scores[row, group].max() >= threshold]
        groups = [group for group in groups if group not in joined]
        groups.append([*(member for group in joined for member in group), row])
    return sorted(map(sorted, groups), key=len, reverse=True)


def best_of(scores: Array, group: list[int], count: int) -> list[int]:
    """Those that the rest of the group matches best, yet unlike each other."""
    typicality = scores[np.ix_(group, group)].mean(axis=1)
    merit = dict(zip(group, typicality, strict=True))
    kept: list[int] = []
    while merit and len(kept) < count:
        kept.append(
            max(merit, key=lambda row: merit[row] - VARIETY * scores[row, kept].max(initial=0))
        )
        del merit[kept[-1]]
    return kept

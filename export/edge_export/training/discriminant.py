"""OMSM, GDS and all that lies between them: ways to weigh the eigenvectors of one matrix.

That matrix, G, sums the projections on to each class's subspace. Its first eigenvectors are what
the classes share. GDS drops those, and OMSM divides each by the root of its eigenvalue. A solution
has a row for each eigenvector, in order: whether it takes GDS's copy of it, and whether OMSM's.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.modalities.image_set.subspace import FAINTEST, principal, similarities

GDS, OMSM = 0, 1  # a solution's columns
CLASS_BREADTH = 2  # a class's subspace has this many times the dimension of a set's
FOLDS = 5
DROPPED = (1, 2, 4, 8, 16)  # what GDS may drop
KEPT_SHARES = (0.4, 0.6, 0.8, 1)  # what OMSM may keep: whitening the faintest amplifies noise


@dataclass(frozen=True)
class Eigenbasis:
    values: Array
    vectors: Array  # rows

    @classmethod
    def of(cls, bases: Array, labels: Array) -> "Eigenbasis":
        classes = [
            principal(np.concatenate(bases[labels == label]), CLASS_BREADTH * bases.shape[1])
            for label in np.unique(labels)
        ]
        _, roots, vectors = np.linalg.svd(np.concatenate(classes), full_matrices=False)
        is_kept = roots**2 > FAINTEST * roots[0] ** 2
        return cls(roots[is_kept] ** 2, vectors[is_kept])

    def weights(self, solution: Array) -> Array:
        """Taking both copies of an eigenvector is the same as taking one that is longer."""
        rows = solution[np.arange(len(self.values)) * len(solution) // len(self.values)]
        return np.asarray(np.sqrt(rows[:, GDS] + rows[:, OMSM] / self.values), np.float32)

    def projection(self, solution: Array) -> Array:
        weights = self.weights(solution)
        return np.asarray((weights[:, None] * self.vectors)[weights > 0])


class Fold:
    """Sets are judged in an eigenbasis that was found without them, as new sets will be."""

    def __init__(self, bases: Array, labels: Array, is_held_out: Array) -> None:
        self._bases, self._labels, self._out = bases, labels, is_held_out
        self.is_same = labels[is_held_out, None] == labels[~is_held_out]

    def similarities(self, solution: Array | None) -> Array:
        bases = self._bases
        if solution is not None:
            eigenbasis, coordinates = self._eigenbasis
            bases = _orthonormal(coordinates * eigenbasis.weights(solution))
        return similarities(bases[self._out], bases[~self._out])

    @cached_property
    def _eigenbasis(self) -> tuple[Eigenbasis, Array]:
        eigenbasis = Eigenbasis.of(self._bases[~self._out], self._labels[~self._out])
        return eigenbasis, self._bases @ eigenbasis.vectors.T


class Problem:
    """Training sets' bases, (sets, dimension, features). Each class has two sets or more."""

    def __init__(self, bases: Array, labels: Array) -> None:
        self.bases, self.labels = bases, labels
        self._known: dict[bytes, float] = {}

    @cached_property
    def eigenbasis(self) -> Eigenbasis:
        return Eigenbasis.of(self.bases, self.labels)

    def best(self, column: int) -> Array:
        """OMSM or GDS, cut where that serves the training sets best."""
        rank = len(self.eigenbasis.values)
        spans = [(dropped, rank) for dropped in DROPPED if dropped < rank]
        if column == OMSM:
            spans = [(0, round(share * rank)) for share in KEPT_SHARES]
        return max((spanning(rank, column, *span) for span in spans), key=self.fitness)

    def fitness(self, solution: Array | None) -> float:
        """Fisher's score of the similarities within and between classes. None stands for MSM."""
        key = b"" if solution is None else solution.tobytes()
        if key not in self._known:
            pairs = [(fold.similarities(solution), fold.is_same) for fold in self._folds]
            within = np.concatenate([scores[is_same] for scores, is_same in pairs])
            between = np.concatenate([scores[~is_same] for scores, is_same in pairs])
            gap = float(within.mean() - between.mean())
            self._known[key] = gap * abs(gap) / float(within.var() + between.var() + 1e-9)
        return self._known[key]

    def accuracy(self, solution: Array | None) -> float:
        """The share of the sets whose nearest other set is of their class."""
        hits = [
            np.take_along_axis(fold.is_same, fold.similarities(solution).argmax(1)[:, None], 1)
            for fold in self._folds
        ]
        return float(np.concatenate(hits).mean())

    @cached_property
    def _folds(self) -> list[Fold]:
        return [Fold(self.bases, self.labels, out) for out in folds_of(self.labels)]


def folds_of(labels: Array) -> list[Array]:
    """Which sets each fold holds out. It never takes all of a class."""
    turns = np.array([np.sum(labels[:row] == label) for row, label in enumerate(labels)]) % FOLDS
    return [turns == fold for fold in np.unique(turns)]


def spanning(rank: int, column: int, start: int, end: int) -> Array:
    solution = np.zeros((rank, 2), bool)
    solution[start:end, column] = True
    return solution


def _orthonormal(bases: Array) -> Array:
    """Cholesky is several times as fast as `principal`. The ridge leaves unused rows at zero."""
    grams = bases @ bases.swapaxes(1, 2)
    ridge = FAINTEST * grams.max(axis=(1, 2), keepdims=True) / 10 + 1e-12
    factors = np.linalg.cholesky(grams + ridge * np.eye(bases.shape[1], dtype=np.float32))
    return np.asarray(np.linalg.inv(factors) @ bases)

"""The mutual subspace method. A basis is (dimension, features), and its unused rows are zero."""

from dataclasses import dataclass

import numpy as np

from edge_runtime.domain.arrays import Array

FAINTEST = 1e-4  # of the largest eigenvalue: a direction with less is noise
# One or two views of different things are much alike. Counting this many angles at least, the
# missing ones as right angles, keeps such sets from matching.
FEWEST_ANGLES = 5


@dataclass(frozen=True)
class Method:
    dimension: int
    compactness: float = 1  # directions are taken until they hold this share of the set
    projection: Array | None = None  # (its own dimension, features): OMSM's, GDS's or the GA's

    def basis(self, vectors: Array) -> Array:
        """Of a set's (views, features), by PCA that is not centred."""
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        units = vectors / lengths.clip(1e-12, None)
        return self.projected(principal(units, self.dimension, self.compactness))

    def projected(self, bases: Array) -> Array:
        if self.projection is None:
            return bases
        return principal(bases @ self.projection.T, self.dimension)

    def likeness(self, probe: Array, references: Array) -> Array:
        """Of one flattened basis to many."""
        bases = references.reshape(len(references), self.dimension, -1)
        return similarities(probe.reshape(1, self.dimension, -1), bases).ravel()


def principal(rows: Array, dimension: int, compactness: float = 1) -> Array:
    """An orthonormal basis for the strongest directions of (..., rows, features)."""
    values, vectors = np.linalg.eigh((rows @ rows.swapaxes(-1, -2)).astype(np.float64))
    values, vectors = values[..., ::-1].clip(1e-30, None), vectors[..., ::-1].swapaxes(-1, -2)
    held_before = (values.cumsum(axis=-1) - values) / values.sum(axis=-1, keepdims=True)
    is_used = (values > FAINTEST * values[..., :1]) & (held_before < compactness)
    mixing = (vectors * (is_used / np.sqrt(values))[..., None])[..., :dimension, :]
    basis = np.zeros((*rows.shape[:-2], dimension, rows.shape[-1]), np.float32)
    basis[..., : mixing.shape[-2], :] = mixing.astype(np.float32) @ rows
    return basis


def similarities(probes: Array, references: Array) -> Array:
    """The mean squared cosine of the canonical angles, for every pair of two stacks of bases.

    The cosines are the singular values of the product of two bases, so their squares sum to the
    squares of its elements, and one matrix product serves for all pairs.
    """
    features = probes.shape[2]
    products = references.reshape(-1, features) @ probes.reshape(-1, features).T
    pairs = products.reshape(*references.shape[:2], *probes.shape[:2])
    angles = np.maximum.outer(_used(probes), _used(references))
    return np.asarray(np.einsum("rjpi,rjpi->pr", pairs, pairs) / angles)


def _used(bases: Array) -> Array:
    fewest = min(FEWEST_ANGLES, bases.shape[1])
    return np.asarray(np.einsum("sdf,sdf->s", bases, bases).round().clip(fewest, None))

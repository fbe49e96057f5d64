"""A support vector machine that scikit-learn has fitted, run from its arrays alone."""

from collections.abc import Callable

import numpy as np

from edge_runtime.domain.arrays import Array, Arrays

# On unit vectors, as functions of their product. Fitting uses these too.
KERNELS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda product: product,
    "quadratic": lambda product: (product + 1) ** 2,
    "polynomial": lambda product: (product + 1) ** 3,
    "rbf": lambda product: np.exp(2 * product - 2),
    "sigmoid": lambda product: np.tanh(product - 1),
}


def classify(machine: Arrays, vector: Array) -> int:
    """By a vote between each pair of classes."""
    likeness = KERNELS[str(machine["kernel"])](machine["support"] @ vector)
    sums = np.add.reduceat(machine["coefficients"] * likeness, machine["starts"], axis=1)
    first, second = np.triu_indices(len(machine["starts"]), 1)
    margins = sums[second - 1, first] + sums[first, second] + machine["intercepts"]
    return int(machine["classes"][np.bincount(np.where(margins > 0, first, second)).argmax()])

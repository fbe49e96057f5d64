"""How well a graph agrees with its source model, and how long it takes."""

import statistics
import time

import numpy as np

from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.inference.engines import Engine

TIMING_SECONDS = 0.1
FEWEST_RUNS = 5


def cosine(first: Array, second: Array) -> float:
    """Zero if either has no direction, or is not a number."""
    first, second = first.astype(np.float64), second.astype(np.float64)
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.vdot(first, second) / lengths) if 0 < lengths < np.inf else 0


def agreement(outputs: Arrays, expected: Arrays) -> float:
    """The cosine of the output that agrees least."""
    return min(cosine(outputs[name], output) for name, output in expected.items())


def milliseconds(engine: Engine, example: Array) -> float:
    """The median time of one run."""
    times: list[float] = []
    while len(times) < FEWEST_RUNS or sum(times) < TIMING_SECONDS:
        start = time.perf_counter()
        engine(example)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)

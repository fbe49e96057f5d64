"""The genetic algorithm of Gatto and others (2024), over OMSM's and GDS's eigenvectors."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from edge_export.training.discriminant import GDS, OMSM, Problem, spanning
from edge_runtime.domain.arrays import Array


@dataclass(frozen=True)
class Breeding:
    population: int = 200
    iterations: int = 200
    crossover: float = 0.5  # the chance that two parents are crossed rather than copied
    elite: float = 0.1  # the share that survives, and breeds


def evolve(problem: Problem, breeding: Breeding, rng: Generator) -> tuple[Array, list[float]]:
    """The fittest solution, and the best fitness in each generation. There is no mutation."""
    population, curve = warm_start(problem, breeding.population, rng), []
    survivors = max(2, round(breeding.elite * breeding.population))
    while True:
        fitness = np.array([problem.fitness(solution) for solution in population])
        elite = population[np.argsort(-fitness, kind="stable")[:survivors]]
        curve.append(float(fitness.max()))
        if len(curve) > breeding.iterations:
            return elite[0], curve
        children = _children(elite, len(population) - survivors, breeding.crossover, rng)
        population = np.concatenate([elite, children])


def warm_start(problem: Problem, size: int, rng: Generator) -> Array:
    """OMSM, GDS, the two joined, and then random truncations of each, joined."""
    omsm, gds = problem.best(OMSM), problem.best(GDS)

    def truncated(column: int) -> Array:
        return spanning(len(gds), column, *sorted(rng.integers(len(gds) + 1, size=2)))

    def variant() -> Array:
        cuts = [(truncated(OMSM), gds), (omsm, truncated(GDS)), (truncated(OMSM), truncated(GDS))]
        return np.asarray(np.logical_or(*cuts[rng.integers(len(cuts))]))

    return np.stack([omsm, gds, omsm | gds, *(variant() for _ in range(size - 3))])


def _children(pool: Array, count: int, crossover: float, rng: Generator) -> Array:
    """One-point crossover: two children, each with one parent's head and the other's tail."""
    pairs, rank = (count + 1) // 2, pool.shape[1]
    first, second = pool[rng.integers(len(pool), size=(2, pairs))]
    cuts = rng.integers(rank, size=pairs) * (rng.random(pairs) < crossover)
    is_head = (np.arange(rank) < cuts[:, None])[..., None]
    return np.concatenate([np.where(is_head, first, second), np.where(is_head, second, first)])[
        :count
    ]

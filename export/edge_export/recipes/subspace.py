"""An image-set bundle: MSM, or a projection by OMSM, GDS or the genetic algorithm."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields

import numpy as np

from edge_export.convert.bundles import Contents, Published, archive, publish
from edge_export.convert.source import ExportError, Remark
from edge_export.recipes.plan import Plan
from edge_export.samples import Reading
from edge_export.training.discriminant import GDS, OMSM, Problem, folds_of
from edge_export.training.genetic import Breeding, evolve
from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.arrays import Array
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.home import find_home
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.manifest import Calibration, Training
from edge_runtime.matching.tails import cautious, tail_of
from edge_runtime.modalities.image_set.features import FEATURES
from edge_runtime.modalities.image_set.modality import (
    FEWEST_VIEWS,
    STAGES_VERSION,
    Features,
    ImageSet,
)
from edge_runtime.modalities.image_set.subspace import Method, similarities

DIMENSIONS = [5, 8, 12, 16]
FEWEST_CLASSES, MOST_SETS = 4, 2000
TELLING_CLASSES = 20  # fewer say little of strangers, so the shipped bar is then the lowest
STRANGERS = 600  # sets and parts of sets, for the calibration


@dataclass(frozen=True)
class Sets:
    features: str
    vectors: Sequence[Array]  # of each set: (views, features)
    labels: Array

    def paired(self) -> "Sets":
        """A class's only set is halved, since fitting needs to see how a class varies."""
        parts = [
            (part, label)
            for own, label in zip(self.vectors, self.labels, strict=True)
            for part in ([own] if np.sum(self.labels == label) > 1 else [own[::2], own[1::2]])
        ]
        return Sets(self.features, [part for part, _ in parts], np.array([one for _, one in parts]))

    def problem(self, method: Method) -> Problem:
        return Problem(np.stack([method.basis(own) for own in self.vectors]), self.labels)


def carry_out(plan: Plan, reading: Reading, remark: Remark) -> Published:
    assert plan.folder
    options, named = plan.options, plan.options["features"]
    lender = Catalogue(find_home()).resolve(named) if named and named not in FEATURES else None
    if lender:
        kinds = {lender.manifest.modality: Features.of(lender)}
    else:
        kinds = {name: Features.plain(name) for name in FEATURES if named in (name, None)}
    candidates = _read(plan, reading, kinds, remark)
    dimensions = [options["dimension"]] if options["dimension"] else DIMENSIONS
    if options["compactness"]:  # the dimension is then only a limit
        dimensions = dimensions[-1:]
    sets, method = choose(candidates, dimensions, options["compactness"] or 1)
    remark(
        f"It takes up to {method.dimension} directions of each set, in {sets.features} features."
    )

    breeding = Breeding(
        **{one.name: options[one.name] for one in fields(Breeding) if one.name in options}
    )
    problem = sets.problem(method)
    solution = solve(problem, plan.network, breeding, plan.seed)
    if plan.network == "ga":
        remark(_verdict(problem, breeding, plan.seed))
    else:
        remark(f"Left out in turn, {problem.accuracy(solution):.1%} of sets are nearest their own.")

    name, classes = plan.folder.resolve().name, len(set(sets.labels))
    terms = "It was fitted to these images: their terms, and any person's consent, apply to it."
    contents = Contents("image-set", Training(f"{classes} classes of {name}.", terms, plan.command))
    if lender:
        contents.borrow(lender, {role: role for role in lender.manifest.graphs})
        contents.input = lender.manifest.input
    contents.preprocessing = contents.preprocessing | {
        "set_stages": STAGES_VERSION,
        "features": sets.features,
        "dimension": method.dimension,
        "compactness": method.compactness,
    }
    if solution is not None:
        projection = {"projection": problem.eigenbasis.projection(solution)}
        contents.add_asset("projection", "projection.npz", archive(projection))
    contents.calibration = _calibration(sets, method, solution, name)
    return publish(contents, plan.out)


def choose(
    candidates: Sequence[Sets], dimensions: Sequence[int], compactness: float = 1
) -> tuple[Sets, Method]:
    """The features and the dimension that do best on the training sets, each left out in turn."""

    def merit(choice: tuple[Sets, Method]) -> tuple[float, float]:
        problem = choice[0].problem(choice[1])
        return problem.accuracy(None), problem.fitness(None)

    methods = [Method(dimension, compactness) for dimension in dimensions]
    return max(((sets.paired(), method) for sets in candidates for method in methods), key=merit)


def solve(problem: Problem, network: str, breeding: Breeding, seed: int) -> Array | None:
    if network == "ga":
        return evolve(problem, breeding, np.random.default_rng(seed))[0]
    return None if network == "msm" else problem.best({"omsm": OMSM, "gds": GDS}[network])


def fitted(method: Method, problem: Problem, solution: Array | None) -> Method:
    projection = None if solution is None else problem.eigenbasis.projection(solution)
    return Method(method.dimension, method.compactness, projection)


def _read(
    plan: Plan, reading: Reading, kinds: Mapping[str, Features], remark: Remark
) -> list[Sets]:
    """The same sets in each kind of features, all of which read the same samples."""
    assert plan.folder
    reader = ImageSet(next(iter(kinds.values())), Method(1))
    classes = reading.sets_in(plan.folder, remark, reader).values()
    samples = [sample for own in classes for sample in own.values()]
    if len(classes) < FEWEST_CLASSES or len(samples) > MOST_SETS:
        raise ExportError(
            f"It takes at least {FEWEST_CLASSES} sub-folders with a usable set, and at most "
            f"{MOST_SETS:,} sets. There are {len(classes)} and {len(samples):,}."
        )
    labels = np.repeat(np.arange(len(classes)), [len(own) for own in classes])
    return [
        Sets(name, [np.asarray(kind.vectors(sample)) for sample in samples], labels)
        for name, kind in kinds.items()
    ]


def _verdict(problem: Problem, breeding: Breeding, seed: int) -> str:
    """Fit each method again without a fold of the sets, and try it on those."""
    if np.bincount(problem.labels).min() < 3:
        return (
            "With under three sets of a class, none can be spared to compare it with OMSM and GDS."
        )
    hits = dict.fromkeys(("omsm", "gds", "ga"), 0)
    for out in folds_of(problem.labels):
        rest = Problem(problem.bases[~out], problem.labels[~out])
        for network in hits:
            method = fitted(
                Method(problem.bases.shape[1]), rest, solve(rest, network, breeding, seed)
            )
            bases = method.projected(problem.bases)
            nearest = similarities(bases[out], bases[~out]).argmax(axis=1)
            hits[network] += int(np.sum(rest.labels[nearest] == problem.labels[out]))
    counts = ", ".join(f"{network} {count}" for network, count in hits.items())
    best = max(hits, key=hits.__getitem__)
    advice = f" The GA is worse: consider --network {best}." if hits[best] > hits["ga"] else ""
    return f"Right of {len(problem.labels)} sets, each unseen by the fit: {counts}.{advice}"


def _calibration(
    sets: Sets, method: Method, solution: Array | None, name: str
) -> Calibration | None:
    """A stranger is of a class that the projection never saw, so classes are left out in turn."""
    rng, problem, scores = np.random.default_rng(0), sets.problem(method), []
    for turn in range(FEWEST_CLASSES):
        is_stranger = sets.labels % FEWEST_CLASSES == turn
        rest = Problem(problem.bases[~is_stranger], sets.labels[~is_stranger])
        own = fitted(method, rest, solution)
        rows = rng.choice(np.flatnonzero(is_stranger), STRANGERS // FEWEST_CLASSES)
        probes = np.stack([own.basis(_part(sets.vectors[row], rng)) for row in rows])
        scores.append(similarities(probes, own.projected(rest.bases)).ravel())
    shipped, classes = Bundle.shipped("image-set"), len(set(sets.labels))
    assert shipped
    floor = shipped.manifest.calibration if classes < TELLING_CLASSES else None
    with suppress(InputError):  # the tail is flat
        tail = tail_of(np.concatenate(scores), name, classes, is_cosine=True)
        return cautious(tail, floor, **Reading("image-set").rates)
    return shipped.manifest.calibration


def _part(vectors: Array, rng: np.random.Generator) -> Array:
    return rng.permutation(vectors)[
        : rng.integers(min(FEWEST_VIEWS, len(vectors)), len(vectors) + 1)
    ]

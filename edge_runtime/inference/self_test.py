"""Run a bundle's graphs on its reference input: which are right on this machine, and how fast?"""

from dataclasses import dataclass, replace

import numpy as np

from edge_runtime.domain.arrays import Arrays
from edge_runtime.domain.errors import BundleError
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.measures import agreement, milliseconds

PASS_COSINE = 0.99
LEEWAY = 3  # a graph may err this many times as much as at export: processors round differently


@dataclass(frozen=True)
class Trial:
    role: str
    variant: str
    cosine: float | None = None  # with the source model's output
    milliseconds: float | None = None
    problem: str | None = None


def self_test(bundle: Bundle) -> list[Trial]:
    reference = bundle.reference()
    return [
        _trial(replace(bundle, variant=variant), role, reference)
        for role, variants in bundle.manifest.graphs.items()
        for variant in variants
    ]


def fastest_first(bundle: Bundle, trials: list[Trial]) -> Bundle:
    """The same bundle, set to use the fastest variant of each role that passed."""
    graphs = {}
    for role, variants in bundle.manifest.graphs.items():
        own = [trial for trial in trials if trial.role == role]
        if not (passed := [trial for trial in own if not trial.problem]):
            problems = " ".join(f"{trial.variant}: {trial.problem}" for trial in own)
            raise BundleError(f"No {role!r} graph of {bundle.folder} works here. {problems}")
        fastest = min(passed, key=lambda trial: trial.milliseconds or 0).variant
        graphs[role] = {fastest: variants[fastest]} | variants
    return bundle.with_manifest(graphs=graphs)


def _trial(bundle: Bundle, role: str, reference: Arrays) -> Trial:
    variant = str(bundle.variant)
    prefix = f"{role}."
    expected = {
        name.removeprefix(prefix): array
        for name, array in reference.items()
        if name.startswith(prefix)
    }
    try:
        engine, example = bundle.engine(role), reference[role].astype(np.float32)
        cosine = agreement(engine(example), expected)
    except Exception as error:  # whatever an engine raises, another variant may do
        return Trial(role, variant, problem=str(error))
    at_export = bundle.manifest.reference_cosines.get(bundle.manifest.graphs[role][variant], 1)
    if cosine < min(PASS_COSINE, 1 - LEEWAY * (1 - at_export)):
        return Trial(role, variant, cosine, problem=f"wrong results (cosine {cosine:.3f}).")
    return Trial(role, variant, cosine, milliseconds(engine, example))

"""Fit a bundle's score calibration to the strangers in an evaluation."""

from edge_runtime.domain.errors import InputError
from edge_runtime.evaluation.protocol import Evaluation
from edge_runtime.inference.manifest import Calibration
from edge_runtime.matching.tails import tail_of

FEWEST_IDENTITIES = 40
FEWEST_PAIRS = 10_000


def fit_tail(evaluation: Evaluation, name: str) -> Calibration:
    """The tail as measured, with no allowance."""
    impostor = evaluation.comparisons.impostor
    identities = len({item.identity for item in evaluation.references})
    check_enough(name, identities, len(impostor))
    return tail_of(impostor, name, identities, is_cosine=evaluation.scores_cosines)


def check_enough(name: str, identities: int, impostor_pairs: int) -> None:
    if identities < FEWEST_IDENTITIES or impostor_pairs < FEWEST_PAIRS:
        raise InputError(
            f"A calibration takes {FEWEST_IDENTITIES} identities and {FEWEST_PAIRS:,} impostor "
            f"pairs. {name} has {identities} and {impostor_pairs:,}."
        )

"""ISO/IEC 19795 error rates, with their counts and 95% intervals."""

import math
from dataclasses import dataclass

import numpy as np

from edge_runtime.domain.arrays import Array

Z_95 = 1.96
RESAMPLINGS = 1000
CURVE_POINTS = 400


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @property
    def value(self) -> float | None:
        return self.count / self.total if self.total else None

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's. It takes the trials to be independent, so for pairs it is rather narrow."""
        spread = Z_95**2
        middle = (self.count + spread / 2) / (self.total + spread)
        variance = self.count * (self.total - self.count) / max(1, self.total) + spread / 4
        reach = Z_95 * math.sqrt(variance) / (self.total + spread)
        return max(0, middle - reach), min(1, middle + reach)


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    false_matches: Rate
    false_non_matches: Rate

    @property
    def mean_error(self) -> float:
        return ((self.false_matches.value or 0) + (self.false_non_matches.value or 0)) / 2


class Comparisons:
    """Scores of genuine and impostor pairs. A pair matches when it reaches the threshold."""

    def __init__(self, scores: Array, is_genuine: Array, subjects: Array) -> None:
        """`subjects` numbers the identity of each pair's probe."""
        self._scores, self._is_genuine, self._subjects = scores, is_genuine, subjects
        self.genuine, self.impostor = np.sort(scores[is_genuine]), np.sort(scores[~is_genuine])

    def at_threshold(self, threshold: float) -> OperatingPoint:
        accepted = len(self.impostor) - int(np.searchsorted(self.impostor, threshold))
        refused = int(np.searchsorted(self.genuine, threshold))
        return OperatingPoint(
            threshold, Rate(accepted, len(self.impostor)), Rate(refused, len(self.genuine))
        )

    def at_false_match_rate(self, rate: float) -> OperatingPoint:
        """The lowest threshold that lets through no more than `rate` of the impostors."""
        highest_refused = self.impostor[-1 - int(rate * len(self.impostor))]
        return self.at_threshold(float(np.nextafter(highest_refused, np.float32(np.inf))))

    def equal_error(self) -> OperatingPoint:
        """Where the two error rates are nearest each other. The EER is their mean there."""
        thresholds = np.unique(self._scores)
        accepted = 1 - np.searchsorted(self.impostor, thresholds) / len(self.impostor)
        refused = np.searchsorted(self.genuine, thresholds) / len(self.genuine)
        return self.at_threshold(float(thresholds[np.abs(accepted - refused).argmin()]))

    def equal_error_interval(self) -> tuple[float, float]:
        """By resampling identities, since one identity's pairs stand or fall together."""
        thresholds = self.curve_thresholds()
        subjects = int(self._subjects.max()) + 1
        rng = np.random.default_rng(0)
        draws = rng.multinomial(subjects, np.full(subjects, 1 / subjects), RESAMPLINGS).astype(
            float
        )

        def share_below(kind: Array) -> Array:
            counts = np.zeros((subjects, len(thresholds) + 1))
            bins = np.searchsorted(thresholds, self._scores[kind], "right")
            np.add.at(counts, (self._subjects[kind], bins), 1)
            below = draws @ counts.cumsum(axis=1)
            return np.asarray(below[:, :-1] / below[:, -1:].clip(1, None))

        accepted, refused = 1 - share_below(~self._is_genuine), share_below(self._is_genuine)
        nearest = np.abs(accepted - refused).argmin(axis=1)
        errors = ((accepted + refused) / 2)[np.arange(RESAMPLINGS), nearest]
        low, high = np.quantile(errors, [0.025, 0.975]).tolist()
        # Resampling cannot show errors that the data lacks: allow for the genuine pairs' count.
        return low, max(high, self.equal_error().false_non_matches.interval[1] / 2)

    def curve_thresholds(self) -> Array:
        """Thresholds that are dense in both tails, where the errors are."""
        ranks = [
            np.geomspace(1, len(scores), CURVE_POINTS).astype(int)
            for scores in (self.genuine, self.impostor)
        ]
        return np.unique(np.concatenate([self.genuine[ranks[0] - 1], self.impostor[-ranks[1]]]))

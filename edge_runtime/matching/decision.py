"""Whether a search found a match, at a stated rate of false matches per stranger's attempt."""

from collections import defaultdict
from dataclasses import dataclass

from edge_runtime.domain.errors import BundleError, ConfigError
from edge_runtime.inference.manifest import Calibration
from edge_runtime.matching.gallery import Search

# How often an enrolment may be refused for being someone else's. Nobody is let in by this.
MIX_UP_RATE = 1e-4


@dataclass(frozen=True)
class Policy:
    calibration: Calibration
    rate: float

    @classmethod
    def of(cls, calibration: Calibration | None, rate: float | None = None) -> "Policy":
        if calibration is None:
            raise BundleError(
                "This model has no score calibration, so it cannot decide a match. "
                "Fit one with: edgeid evaluate FOLDER --model BUNDLE --calibrate"
            )
        if rate is not None and rate < calibration.lowest_rate:
            raise ConfigError(
                f"false_match_rate = {rate:g} is below {calibration.lowest_rate:g}, "
                "the lowest that this model supports."
            )
        return cls(calibration, rate or calibration.default_rate)

    def threshold(self, comparisons: int) -> float:
        return self.calibration.threshold(self.rate / self._counted(comparisons))

    def alike(self, comparisons: int, rate: float = MIX_UP_RATE) -> float:
        """The score from which the best of `comparisons` pairs shows one and the same subject."""
        return self.calibration.threshold(rate / comparisons)

    def chance(self, search: Search) -> float:
        """How often a stranger would do as well as the nearest person, by the worse of two tests.

        The score itself is judged by the calibration, with one chance for each template. The lead
        over the next person needs less: in an exponential tail, the gap between the two best scores
        does not depend on where the tail lies. So it holds when a strange sensor or a smeared
        window raises everyone's scores.
        """
        if search.nearest not in search.scores:
            return 1.0
        score = search.scores[search.nearest]
        by_score = self.calibration.chance(score) * self._counted(search.comparisons)
        rival = max((s for who, s in search.scores.items() if who != search.nearest), default=None)
        if rival is None:
            return by_score
        if rival >= score:
            return 1.0
        by_lead = self.calibration.lead_chance(score, rival)
        return max(by_score, by_lead / self.calibration.lead_allowance)

    def _counted(self, comparisons: int) -> int:
        return max(comparisons, self.calibration.fewest_comparisons)


class Evidence:
    """One presentation's searches, of which there may be `looks`.

    By Simes's rule, k looks that name one person suffice when each has a chance of at most
    k / looks of the rate. The rate then holds for the whole presentation.
    """

    def __init__(self, policy: Policy, looks: int = 1) -> None:
        self._policy = policy
        self._rate_per_look = policy.rate / looks
        self._chances: dict[str, list[float]] = defaultdict(list)
        self.looks_left = looks

    def add(self, search: Search) -> str | None:
        """The person whom this look and the earlier ones prove, if any."""
        self.looks_left -= 1
        if self.looks_left < 0 or search.nearest is None:
            return None
        chance = self._policy.chance(search)
        chances = self._chances[search.nearest]
        chances.append(chance)
        ranked = enumerate(sorted(chances), start=1)
        is_proof = any(chance <= other <= rank * self._rate_per_look for rank, other in ranked)
        return search.nearest if is_proof else None

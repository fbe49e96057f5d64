import numpy as np
import pytest

from edge_runtime.inference.manifest import Calibration
from edge_runtime.matching.decision import Evidence, Policy
from edge_runtime.matching.gallery import Search

TAIL = Calibration(score=0.2, rate=0.01, scale=0.01, default_rate=1e-4, lowest_rate=1e-6, source="")
LOOSE = Policy(TAIL, 0.01)  # loose enough to count its false matches
TRIALS = 6000


def strangers(rng, shape):
    """Scores that follow the calibration exactly."""
    return TAIL.threshold(1) + rng.exponential(TAIL.scale, shape)


def search(scores):
    best = np.argsort(-scores)[:3]
    return Search({str(person): scores[person] for person in best}, len(scores))


def test_threshold_and_chance_are_inverses():
    assert TAIL.threshold(0.01) == 0.2
    assert TAIL.chance(TAIL.threshold(1e-7)) == pytest.approx(1e-7)
    assert TAIL.chance(0) == 1


@pytest.mark.parametrize("people", [1, 30, 1000])
def test_the_rate_holds_at_any_gallery_size(people):
    attempts = strangers(np.random.default_rng(people), (TRIALS, people))
    accepted = np.mean([Evidence(LOOSE).add(search(scores)) is not None for scores in attempts])
    assert 0.5 * LOOSE.rate < accepted < 1.4 * LOOSE.rate


@pytest.mark.parametrize("steadiness", [0, 0.7, 1])
def test_the_rate_holds_over_frames_however_alike_they_are(steadiness):
    rng, looks, accepted = np.random.default_rng(0), 8, 0
    for _ in range(TRIALS):
        scores = np.where(rng.random(looks) < steadiness, strangers(rng, 1), strangers(rng, looks))
        evidence = Evidence(LOOSE, looks)
        accepted += any(evidence.add(Search({"a": score}, 1)) for score in scores)
    assert 0 < accepted / TRIALS < 1.4 * LOOSE.rate


def test_raising_everyone_s_scores_does_not_open_the_door():
    attempts = 0.3 + strangers(np.random.default_rng(0), (TRIALS, 30))
    policy = Policy(TAIL, 1e-3)
    accepted = np.mean([Evidence(policy).add(search(scores)) is not None for scores in attempts])
    assert accepted < 1.4 * TAIL.lead_allowance * policy.rate


def test_several_fair_looks_prove_what_one_cannot():
    fair, evidence = Search({"a": TAIL.threshold(LOOSE.rate * 0.25)}, 1), Evidence(LOOSE, 10)
    assert [evidence.add(fair) for _ in range(3)] == [None, None, "a"]


def test_looks_at_different_people_do_not_add_up():
    evidence, score = Evidence(LOOSE, 10), TAIL.threshold(LOOSE.rate * 0.25)
    assert not any(evidence.add(Search({person: score}, 1)) for person in "abcabc")


def test_no_look_counts_beyond_the_budget():
    evidence = Evidence(LOOSE, 1)
    assert evidence.add(Search({"a": 0.1}, 1)) is None
    assert evidence.add(Search({"a": 0.9}, 1)) is None


@pytest.mark.parametrize(
    "found",
    [
        Search({}, 0),
        Search({"a": 0.9, "b": 0.9}, 2),
        Search({"a": 0.9, "b": 0.6}, 1, claimed="b"),
        Search({"a": 0.9}, 0, claimed="b"),
    ],
)
def test_no_match_without_a_clear_winner(found):
    assert Evidence(LOOSE).add(found) is None

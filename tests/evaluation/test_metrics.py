import numpy as np
import pytest

from edge_runtime.evaluation.metrics import Comparisons, Rate


def comparisons(genuine, impostor):
    scores = np.array([*genuine, *impostor], np.float32)
    order = np.arange(len(scores))
    return Comparisons(scores, order < len(genuine), order % 20)


def test_wilson_intervals():
    assert Rate(10, 100).interval == pytest.approx((0.0552, 0.1744), abs=1e-4)
    assert Rate(0, 100).interval == pytest.approx((0, 0.037), abs=1e-4)
    assert Rate(0, 0).value is None


def test_equal_error_counts():
    point = comparisons([3, 6, 7, 8], [1, 2, 4, 5]).equal_error()
    assert (point.false_matches, point.false_non_matches) == (Rate(1, 4), Rate(1, 4))
    assert comparisons([3, 4], [1, 2]).equal_error().mean_error == 0


def test_a_false_match_rate_is_never_exceeded_even_with_ties():
    point = comparisons([2, 3], [1, 1, 2, 2]).at_false_match_rate(0.25)
    assert (point.false_matches, point.false_non_matches) == (Rate(0, 4), Rate(1, 2))


def test_equal_error_of_two_gaussians():
    rng = np.random.default_rng(0)
    both = comparisons(rng.normal(2, 1, 5000), rng.normal(0, 1, 50_000))
    low, high = both.equal_error_interval()
    assert both.equal_error().mean_error == pytest.approx(0.1587, abs=0.005)
    assert 0.14 < low < 0.1587 < high < 0.18

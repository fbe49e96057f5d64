import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime import EdgeIdError, Recognizer
from edge_runtime.modalities.image_set.modality import MOST_VIEWS
from edge_runtime.modalities.image_set.subspace import Method, similarities
from objects import view, views, write_video


@pytest.fixture
def sets(home):
    with Recognizer.open(home, model="image-set") as recognizer:
        for thing in range(4):
            recognizer.enroll(f"thing {thing}", views(thing))
        yield recognizer


@pytest.fixture
def folder(saved):
    def save(name, images):
        return [saved(f"{name}/{place}.png", one) for place, one in enumerate(images)][0].parent  # noqa: RUF015

    return save


@given(st.integers(0, 1000), st.integers(5, 9))
def test_the_score_is_the_mean_squared_cosine_of_the_canonical_angles(seed, dimension):
    sets = np.random.default_rng(seed).normal(1, 1, (3, 12, 40)).astype(np.float32)
    units = sets / np.linalg.norm(sets, axis=2, keepdims=True)
    probe, *references = (np.linalg.svd(one)[2][:dimension] for one in units)
    expected = [np.mean(np.linalg.svd(probe @ one.T)[1] ** 2) for one in references]
    bases = np.stack([Method(dimension).basis(one) for one in sets])
    assert similarities(bases[:1], bases[1:])[0] == pytest.approx(expected, abs=1e-3)


def test_compactness_takes_the_fewest_directions_that_hold_that_share():
    rows = np.repeat(np.eye(4, dtype=np.float32), [5, 3, 1, 1], axis=0)
    used = [int(Method(4, share).basis(rows).any(axis=1).sum()) for share in (0.4, 0.7, 0.85, 1)]
    assert used == [1, 2, 3, 4]


def test_other_views_match_and_a_stranger_does_not(sets):
    assert sets.identify(views(2, start=5)).person == "thing 2"
    assert sets.verify("thing 2", np.stack(views(2, start=5)))
    assert not sets.verify("thing 1", views(2, start=5))
    stranger = sets.identify(views(9), top=3)
    assert (stranger.outcome, len(stranger.candidates)) == ("no_match", 3)


def test_one_view_proves_nothing_however_often_it_is_shown(sets):
    assert sets.identify(view(1, 0)).hint == "too few views"
    sets.enroll("still", [view(7, 0)] * 20)
    assert not sets.identify([view(7, 0)] * 20)


def test_a_long_set_is_thinned(sets):
    capture = sets.pipeline.capture_all(views(1, count=500))
    assert MOST_VIEWS / 2 < len(capture.sample.arrays) - 2 <= MOST_VIEWS
    assert sets.identify(capture).person == "thing 1"


def test_a_folder_or_a_video_is_one_input(sets, edgeid, folder, tmp_path):
    first, second = folder("probes/a", views(0, 4)), folder("probes/b", views(1, 4))
    video = write_video(tmp_path / "c.avi", views(3, 4))
    inputs = first.parent, video, *sorted(second.iterdir())
    rows = edgeid("identify", *inputs, "--model", "image-set", "--json").rows
    assert [(row["source"], row["person"]) for row in rows] == [
        (str(first), "thing 0"),
        (str(second), "thing 1"),
        (str(video), "thing 3"),
        (str(second), "thing 1"),
    ]
    with pytest.raises(EdgeIdError, match="holds 2 sets"):
        sets.identify(first.parent)


def test_a_subject_that_stays_is_answered_once(sets, played, tmp_path):
    blank = [np.zeros((64, 64), np.uint8)] * 30
    video = write_video(tmp_path / "v.avi", views(1) * 9 + blank + views(9) + blank + views(1))
    rows = played(video, "--model", "image-set")
    assert [row["person"] for row in rows] == ["thing 1", None, "thing 1"]


def test_evaluate_takes_sub_folders_as_sets_and_halves_a_lone_one(edgeid, folder, tmp_path):
    for thing in range(3):
        folder(f"lone/{thing}", views(thing, 0, 20) + views(thing, 7, 20))
        for session in (1, 2):
            folder(f"nested/{thing}/{session}", views(thing, 7 * session))
    for name, first in (("lone", "0/20.png,0/0.png"), ("nested", "0/2,0/1")):
        options = "--scores", tmp_path / "scores.csv", "--report", tmp_path / "report.html"
        [figures] = edgeid(
            "evaluate", tmp_path / name, "--model", "image-set", "--json", *options
        ).rows
        assert figures["rank_1"]["counts"]["probes"] == {"count": 3, "total": 3}
        assert (tmp_path / "scores.csv").read_text().splitlines()[1].startswith(first)


def test_a_match_opens_no_door(site, sets, played, tmp_path):
    site.enrol("member", None)
    sets.enroll("member", views(7))
    [row] = played(write_video(tmp_path / "v.avi", views(7)), "--model", "image-set")
    assert (row["person"], row["reason"]) == ("member", "this kind of model opens no door")
    assert not site.pulses()

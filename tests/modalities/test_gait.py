import tracemalloc
from itertools import islice

import numpy as np
import pytest

from edge_runtime import Recognizer
from edge_runtime.capture.files import Clip
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities.gait.silhouette import resized, standardised, unpacked
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import walker
from objects import write_video


@pytest.fixture(scope="module")
def gait():
    return Pipeline.load(Bundle.shipped("gait"), Settings())


def walk(person, start=0, frames=52):
    return [255 * one for one in walker.silhouettes(person, frames, start)]


def test_a_silhouette_is_scaled_and_centred():
    body = np.ones((32, 9), np.uint8)
    body[:4, :8] = 0
    silhouette = standardised(body)
    assert silhouette.shape == (128, 88)
    assert silhouette[0].any() & silhouette[-1].any()
    assert np.flatnonzero(resized(silhouette, 64)[40]).mean() == pytest.approx(22, abs=1)


def test_the_filmed_walker_is_cut_out_without_their_shadow(gait):
    filmed, drawn = gait.capture_all(walker.film([3], 0)), gait.capture_all(walk(3))
    energies = [one.sample.arrays["image"].astype(float) for one in (filmed, drawn)]
    assert np.corrcoef([one.ravel() for one in energies])[0, 1] > 0.97
    assert unpacked(filmed.sample.arrays["silhouettes"])[:, -4:].mean() < 0.2


def test_a_walker_in_the_first_frame_leaves_no_second_one(gait):
    assert isinstance(gait.capture_all(islice(walker.film([3], 0, frames=90), 30, None)), Capture)


@pytest.mark.parametrize(
    ("frames", "hint"),
    [
        (lambda: walker.film([1, 2], 0), "two walkers"),
        (lambda: [*walker.film([1], 0), *walker.film([2], 1)], "two walkers"),
        (lambda: islice(walker.film([1], 0), 30), "walk too short"),
        (lambda: walk(1)[:1] * 40, "walk too short"),
        (lambda: walker.film([], 0), "no walker"),
        (lambda: np.random.default_rng(0).integers(0, 256, (30, 120, 160), np.uint8), "no walker"),
    ],
)
def test_hints(gait, frames, hint):
    assert gait.capture_all(frames()).hint == hint


def test_neither_order_nor_direction_nor_the_masks_range_matters(gait):
    frames = walk(1)
    first, *others = (
        gait.capture_all(one).template
        for one in (
            frames,
            frames[::-1],
            [frame // 255 for frame in frames],
            [frame[:, ::-1].copy() for frame in frames],
        )
    )
    assert gait.modality.index.score(first, others) == pytest.approx([1, 1, 1], abs=0.03)


def test_memory_does_not_grow_with_the_walk(gait):
    def peak(strides):
        tracemalloc.start()
        gait.capture_all(frames * strides)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    frames = walk(1, frames=26)
    assert peak(40) < 1.1 * peak(8)


def test_from_video_to_identity(home, edgeid, played, tmp_path):
    def video(name, *walks):
        frames = [frame for person, seed in walks for frame in walker.film([person], seed)]
        return write_video(tmp_path / f"{name}.avi", frames)

    for person in (1, 2):
        done = edgeid("enroll", f"walker {person}", video(person, (person, 0)), "--model", "gait")
        assert "gait (1 sample)" in done.stdout
    edgeid("enroll", "walker 3", "--source", video(3, (3, 0)), "--model", "gait")
    rows = played(video("all", (2, 5), (8, 6), (3, 7)), "--model", "gait")
    assert [row["person"] for row in rows] == ["walker 2", None, "walker 3"]
    with Recognizer.open(home, model="gait") as recognizer:
        assert recognizer.identify(walker.film([1], 9)).person == "walker 1"


def test_real_videos_give_one_walker_each(gait, data):
    for path in sorted((data / "gait/videos").iterdir()):
        assert len(gait.read(Clip(path, (path,))).sample.arrays["silhouettes"]) >= 40


def test_real_silhouettes_are_all_usable(edgeid, data):
    [figures] = edgeid("evaluate", data / "gait/raw-silhouettes", "--model", "gait", "--json").rows
    assert figures["fta"]["value"] == figures["fpir"]["value"] == 0
    assert figures["rank_1"]["value"] >= 0.75

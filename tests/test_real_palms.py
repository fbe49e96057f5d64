"""Accuracy on real hands must not slip. docs/accuracy.md describes the data."""

import functools

import cv2
import numpy as np
import pytest

from edge_runtime import Hint, Recognizer
from edge_runtime.capture.files import media_in
from edge_runtime.capture.images import read_image
from edge_runtime.capture.sources import video_frames
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.settings import FixedCrop, Settings
from edge_runtime.evaluation.dataset import acquire, list_items
from edge_runtime.evaluation.metrics import Comparisons
from edge_runtime.evaluation.protocol import evaluate
from edge_runtime.inference.bundle import Bundle
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import rig
from edge_runtime.terminal.loop import Loop

GUIDE = FixedCrop(left=105, top=65, size=160, turn=-90)


@pytest.fixture(scope="module")
def acquired(data):
    @functools.cache
    def acquire_all(name, specks=0):
        settings = Settings(crop=GUIDE if name == "polyu-guided" else None)
        pipeline = Pipeline.load(Bundle.shipped("palm"), settings, cropped=name.endswith("crops"))

        @functools.cache
        def window(shape):
            marks = 1 - rig.specks(np.random.default_rng(1), shape, specks, 3)
            return 1 - 0.5 * marks / marks.max() if specks else 1

        def read(path, is_colour):
            image = read_image(path)
            return (image * window(image.shape)).astype(np.uint8)

        return pipeline, [
            acquire(pipeline, item, read) for item in list_items(data / "palm" / name)
        ]

    return acquire_all


@pytest.fixture(scope="module")
def evaluated(acquired):
    return functools.cache(lambda *arguments: evaluate(*acquired(*arguments)))


@pytest.fixture(scope="module")
def polyu(acquired):
    """Every genuine pair, and 40 impostors for each probe: all 3 million would take minutes."""
    pipeline, everything = acquired("polyu-crops")
    usable = [one for one in everything if one.template]
    assert len(usable) >= 0.99 * len(everything)
    references = [one for one in usable if one.item.is_reference]
    identities, rng = np.array([one.item.identity for one in references]), np.random.default_rng(0)
    scores, is_genuine = [], []
    for probe in (one for one in usable if one.item.is_probe):
        own = identities == probe.item.identity
        rows = [*np.flatnonzero(own), *rng.choice(np.flatnonzero(~own), 40, replace=False)]
        scores += [
            *pipeline.modality.index.score(
                probe.template, [references[row].template for row in rows]
            )
        ]
        is_genuine += [*own[rows]]
    return Comparisons(np.array(scores), np.array(is_genuine), np.zeros(len(scores), int))


@pytest.mark.parametrize(("name", "limit"), [("casia-hands", 0.0005), ("casia-crops", 0.0025)])
def test_equal_error_on_casia(evaluated, name, limit):
    assert evaluated(name).failure_to_acquire.value <= 0.01
    assert evaluated(name).comparisons.equal_error().mean_error <= limit


def test_equal_error_on_polyu(polyu):
    assert polyu.equal_error().mean_error <= 0.0002


def test_a_guided_rig_with_a_fixed_crop(evaluated):
    assert evaluated("polyu-guided").open_set.missed.count == 0


def test_a_door_with_half_the_people_enrolled(evaluated):
    door = evaluated("casia-hands").open_set
    assert door.missed.value <= 0.01
    assert door.strangers_accepted.count == door.wrong_person.count == 0


@pytest.mark.parametrize(
    "trial",
    [
        ("casia-hands",),
        ("casia-hands", 150),
        ("casia-crops",),
        ("polyu-guided",),
        ("polyu-guided", 20),
        ("polyu-guided", 150),
    ],
    ids=str,
)
def test_a_threshold_from_the_other_sensor_holds(evaluated, polyu, trial):
    other = polyu if "casia" in trial[0] else evaluated("casia-hands").comparisons
    threshold = other.at_false_match_rate(1e-3).threshold
    assert evaluated(*trial).comparisons.at_threshold(threshold).false_matches.value <= 3e-3
    assert evaluated(*trial).open_set.strangers_accepted.count == 0


@pytest.mark.parametrize(
    ("name", "misses"), [("casia-hands", 3), ("close-hands", 1), ("open-hands", 1)]
)
def test_each_crop_matches_its_own_palm(acquired, name, misses):
    pipeline, everything = acquired(name)
    usable = [one for one in everything if one.template]
    matched = 0
    for one in usable:
        own = [
            other.template
            for other in usable
            if other.item.identity == one.item.identity and other is not one
        ]
        matched += bool(own) and pipeline.modality.index.score(
            one.template, own
        ).max() >= pipeline.policy.threshold(5)
    assert len(everything) - matched <= misses


def test_a_real_hand_matches_at_any_turn(data, home):
    hand = data / "palm/casia-hands/001"
    frame = cv2.copyMakeBorder(read_image(hand / "2_1.jpg"), 96, 96, 0, 0, cv2.BORDER_CONSTANT)
    with Recognizer.open(home) as recognizer:
        recognizer.enroll("001", sorted(hand.glob("1_*")))
        for degrees in range(0, 360, 15):
            turn = cv2.getRotationMatrix2D((384, 384), degrees, 0.9)
            assert recognizer.identify(cv2.warpAffine(frame, turn, (768, 768))).person == "001"
        assert recognizer.identify(frame[:, ::-1]).outcome == "no_match"


def test_colour_noir_frames_give_a_crop_or_a_hint_about_light_or_place(data, pipeline):
    answers = [
        pipeline.capture(read_image(path)) for path in media_in(data / "palm/pi-noir-frames")
    ]
    hints = [answer.hint for answer in answers if not isinstance(answer, Capture)]
    assert len(answers) - len(hints) >= 8
    assert set(hints) <= {Hint.TOO_BRIGHT, Hint.TOO_CLOSE, Hint.OFF_CENTRE, Hint.BLURRED}


@pytest.mark.parametrize(
    ("name", "most"), [("face/orl", 0), ("face/lfw", 2), ("texture/kth-tips2", 0)]
)
def test_faces_and_textures_are_seldom_taken_for_hands_and_match_nobody(data, acquired, name, most):
    pipeline, hands = acquired("casia-hands")
    frames = (cv2.resize(read_image(path), None, fx=3, fy=3) for path in media_in(data / name))
    taken = [one.template for one in map(pipeline.capture, frames) if isinstance(one, Capture)]
    assert len(taken) <= most
    for template in taken:
        scores = pipeline.modality.index.score(template, [hand.template for hand in hands])
        assert scores.max() < pipeline.policy.threshold(1)


def test_a_wet_hand_is_matched_once_within_a_second(data, home):
    with Recognizer.open(home) as recognizer:
        for hand in (data / "palm/casia-hands").iterdir():
            recognizer.enroll(hand.name, sorted(hand.glob("1_*")))
        recognizer.enroll("video", data / "palm/videos/clean.mp4")
        frames = video_frames(data / "palm/videos/wet.mp4")
        [only] = Loop(recognizer.registry()).run(frames)
        assert only.person == "video"
        assert int(only.source.rpartition("#")[2]) <= 30

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime import Hint, Recognizer
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.keys import Keys
from edge_runtime.domain.results import Retry
from edge_runtime.modalities.enhance import ENHANCEMENTS
from edge_runtime.modalities.geometry import Pyramid, Square
from edge_runtime.modalities.palm.crowd import shifted
from edge_runtime.modalities.palm.dust import remove_dust
from edge_runtime.simulation import camera, rig


def moved(image, degrees=0, zoom=1, shift=(0, 0), size=None):
    height, width = image.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, zoom)
    matrix[:, 2] += shift
    return cv2.warpAffine(image, matrix, size or (width, height))


def likeness(pipeline, first, second):
    probe, reference = (pipeline.capture(image).template for image in (first, second))
    return pipeline.modality.index.score(probe, [reference])[0]


@given(st.floats(0, 6.3), st.floats(40, 400), st.complex_numbers(max_magnitude=8))
def test_a_view_shows_each_point_where_the_square_says(turn, size, offset):
    frame = np.zeros((600, 600), np.uint8)
    cv2.circle(frame, (300, 280), 8, 255, -1)
    square = Square(300 + 280j + offset, size * np.exp(1j * turn))
    moments = cv2.moments(Pyramid(frame).view(square, 96))
    seen = np.array([complex(moments["m10"], moments["m01"]) / moments["m00"]])
    assert abs(square.to_frame(seen, 96) - (300 + 280j)) < 0.3
    assert square.to_view(square.to_frame(seen, 96), 96) == pytest.approx(seen)


@pytest.mark.parametrize("enhance", ENHANCEMENTS.values())
def test_enhancement_shows_a_vein_alike_in_any_light(enhance):
    crop = camera.close_up(camera.hand_of(1), 0)
    crop[:, 62:67] -= 15
    bright, dim = enhance(crop), enhance(crop // 2)
    assert bright[:, 64].mean() < -1
    assert np.corrcoef(bright.ravel(), dim.ravel())[0, 1] > 0.9


def test_dust_is_painted_over_and_the_rest_is_kept():
    crop = camera.close_up(camera.hand_of(1), 0)
    cleaned = remove_dust(cv2.circle(crop.copy(), (40, 40), 3, 30, -1))
    assert abs(int(cleaned[40, 40]) - int(crop[40, 40])) < 15
    assert np.mean(cleaned == crop) > 0.97


@pytest.mark.parametrize("degrees", range(0, 360, 40))
def test_a_hand_matches_at_any_turn(recognizer, photo, degrees):
    assert recognizer.identify(moved(photo(1), degrees, 0.9)).person == "first"


@pytest.mark.parametrize("size", [(320, 240), (4000, 3000)])
def test_a_hand_matches_at_any_resolution(recognizer, photo, size):
    assert (
        recognizer.identify(cv2.resize(photo(1), size, interpolation=cv2.INTER_AREA)).person
        == "first"
    )


def test_the_side_is_told(pipeline, photo):
    sides = [pipeline.capture(photo(4, is_right=right)).sample.side for right in (True, False)]
    assert sides == ["right", "left"]


@pytest.mark.parametrize(
    ("spoil", "hint"),
    [
        (lambda frame: frame // 10, Hint.TOO_DARK),
        (lambda frame: cv2.convertScaleAbs(frame, alpha=2.2), Hint.TOO_BRIGHT),
        (lambda frame: cv2.GaussianBlur(frame, (0, 0), 7), Hint.BLURRED),
        (lambda frame: cv2.resize(frame, (200, 150), interpolation=cv2.INTER_AREA), Hint.TOO_FAR),
        (lambda frame: moved(frame, zoom=4, shift=(0, -200)), Hint.TOO_CLOSE),
        (lambda frame: moved(frame, shift=(0, 228)), Hint.OFF_CENTRE),
    ],
)
def test_a_spoilt_frame_gets_a_true_hint(pipeline, photo, spoil, hint):
    assert pipeline.capture(np.ascontiguousarray(spoil(photo(1)))) == Retry(hint)


@pytest.mark.parametrize("seed", range(5))
def test_what_is_no_palm_gives_no_template(pipeline, crop_pipeline, seed):
    rng, shape = np.random.default_rng(seed), (240, 320)
    stripes = np.sin(np.arange(320) / (2 + seed)) * np.ones((240, 1))
    things = [
        np.full(shape, 60 * seed),
        rng.integers(256, size=shape),
        rng.normal(120, 1 + seed, shape),
        rng.normal(np.linspace(60, 140, 640), 1 + seed, (480, 640)),
        128 + 60 * stripes,
        128 + 60 * np.sign(stripes * np.cos(np.arange(240) / (2 + seed))[:, None]),
        np.linspace(40, 200, 320) * np.ones((240, 1)),
        camera.empty_frame(seed, shape),
    ]
    for thing in things:
        assert pipeline.capture(thing.astype(np.uint8)) == Retry(Hint.NO_HAND)
        assert isinstance(crop_pipeline.capture(thing.astype(np.uint8)), Retry)


@pytest.mark.parametrize("shift", [(43, 0), (0, -43), (-30, 30)])
@pytest.mark.parametrize("degrees", [-20, 20])
def test_crops_may_shift_by_a_third_and_turn_20_degrees(crop_pipeline, shift, degrees):
    light = 0.5 * np.exp(-camera.hand_of(1).skin.absorption(0.03, 0.015, 0.012))
    rng = np.random.default_rng(0)
    first, second = (
        rig.expose(rng, view[64:192, 64:192], 0.7, 1.2)
        for view in (light, moved(light, degrees, 1, shift))
    )
    assert likeness(crop_pipeline, first, second) > crop_pipeline.policy.threshold(1000)


@pytest.mark.parametrize(("count", "radius"), [(20, 2), (60, 1.5), (12, 5)])
def test_specks_on_the_window_do_not_make_strangers_match(crop_pipeline, count, radius):
    window = 1 - 0.5 * cv2.normalize(
        1 - rig.specks(np.random.default_rng(0), (128, 128), count, radius),
        None,
        0,
        1,
        cv2.NORM_MINMAX,
    )
    crops = [
        (camera.close_up(camera.hand_of(one), one) * window).astype(np.uint8) for one in range(8)
    ]
    scores = [likeness(crop_pipeline, crops[0], crop) for crop in crops[1:]]
    assert max(scores) < crop_pipeline.policy.threshold(1)


def test_scratches_on_the_window_do_not_make_strangers_match(pipeline):
    marks = 1 - rig.scratches(np.random.default_rng(0), camera.SHAPE, 40, 3)
    window = 1 - 0.3 * marks / marks.max()
    frames = [
        (camera.photograph(camera.hand_of(one), 0) * window).astype(np.uint8) for one in range(6)
    ]
    scores = [likeness(pipeline, frames[0], frame) for frame in frames[1:]]
    assert max(scores) < pipeline.policy.threshold(1)


def test_a_guided_rig_uses_its_fixed_crop(home):
    home.mkdir()
    (home / "config.toml").write_text("[crop]\nleft = 100\ntop = 40\nsize = 128")

    def frame(person, shot):
        return np.pad(
            camera.close_up(camera.hand_of(person), shot), ((40, 60), (100, 20)), "reflect"
        )

    with Recognizer.open(home) as recognizer:
        recognizer.enroll("first", frame(1, 0))
        assert recognizer.identify(frame(1, 1)).person == "first"
        assert recognizer.identify(frame(2, 1)).outcome == "no_match"
        with pytest.raises(InputError, match="does not fit"):
            recognizer.identify(frame(1, 1)[:100])


@pytest.mark.parametrize("is_cropped", [False, True])
def test_the_sift_keeps_the_right_key_and_sets_most_aside(pipeline, crop_pipeline, is_cropped):
    pipeline, shoot = (
        (crop_pipeline, camera.close_up) if is_cropped else (pipeline, camera.photograph)
    )
    probe, own, stranger = (
        pipeline.capture(shoot(camera.hand_of(hand), shot)).template
        for hand, shot in ((1, 0), (1, 1), (2, 2))
    )
    keys, index = Keys(), pipeline.modality.index
    keys.append(own.key)
    unsifted = index.rank(probe, keys)[0]
    for number in range(1000):
        keys.append(shifted(stranger, number).key)
    likeness = index.rank(probe, keys)
    assert (likeness.argmax(), likeness[0]) == (0, unsifted)
    assert np.count_nonzero(likeness) < 100

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import local_binary_pattern

from edge_runtime import Recognizer
from edge_runtime.evaluation import protocol
from edge_runtime.evaluation.dataset import acquire, list_items
from edge_runtime.modalities.texture import von_kries
from edge_runtime.modalities.texture.joint import JointMaps
from edge_runtime.modalities.texture.modality import Texture
from edge_runtime.modalities.texture.patterns import inner, local_patterns

seeds = st.integers(0, 1000)
gains = st.tuples(*[st.floats(0.4, 1.3)] * 3)
INVARIANT = [
    JointMaps("channels", "1,8"),
    JointMaps("channels", "2,16", "barycentre"),
    JointMaps("chromaticity"),
    JointMaps("gray-world", "1,8"),
    JointMaps("gray-world", "2,16", "barycentre"),
]


def material(kind, piece=0, side=96):
    """Noise whose grain, streaks and tint are the kind's own, in float32."""
    style, rng = np.random.default_rng(kind), np.random.default_rng([kind, piece])
    across, down = style.uniform(0.5, 3, 2)
    noise = cv2.GaussianBlur(rng.normal(size=(side, side, 3)), (0, 0), across, sigmaY=down)
    mixed = noise @ style.uniform(0.1, 1, (3, 3))
    return (90 * np.exp(0.2 * mixed / mixed.std())).clip(1, 190).astype(np.float32)


def lit(image, gain):
    return np.rint(image * gain).astype(np.uint8)


@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating-point")
@given(seeds, st.sampled_from([(1, 8), (2, 16)]))
def test_the_labels_are_scikit_images(seed, ring):
    radius, points = ring
    plane = np.random.default_rng(seed).integers(0, 256, (24, 31), np.uint8)
    theirs = inner(local_binary_pattern(plane, points, radius, "uniform"), radius)
    # They differ only where an interpolated neighbour ties with the centre.
    assert np.mean(local_patterns(plane, radius, points) != theirs) <= 0.004


def test_a_flat_patch_is_all_ones():
    assert (local_patterns(np.full((9, 9), 77, np.uint8), 2, 16) == 16).all()


@given(seeds, gains, st.sampled_from(INVARIANT))
def test_a_gain_on_each_channel_changes_no_map(seed, gain, maps):
    image = material(seed)
    changed = maps.describe(image * np.float32(gain))
    assert np.abs(maps.describe(image) - changed).sum() < 0.01


@given(seeds, st.integers(1, 3), st.sampled_from([*INVARIANT, JointMaps("von-kries")]))
def test_a_quarter_turn_changes_no_map(seed, turns, maps):
    image = lit(material(seed), 1)[:80]
    turned = maps.describe(np.ascontiguousarray(np.rot90(image, turns)))
    assert np.abs(maps.describe(image) - turned).sum() < 0.01


@given(seeds, gains, st.integers(0, 3))
def test_the_default_is_blind_to_both(seed, gain, turns):
    model, image = Texture(), material(seed)[:80]
    other = np.ascontiguousarray(np.rot90(image * np.float32(gain), turns))
    assert model.index.score(model.describe(image), [model.describe(other)])[0] > 0.99


@given(seeds, gains)
def test_von_kries_finds_the_gains_and_undoes_them(seed, gain):
    maps, image = JointMaps("von-kries", "none"), material(seed)
    probe, reference, stranger = map(
        maps.describe, (lit(image, 1), lit(image, gain), lit(image, 1) // 2 + 99)
    )
    quantiles = (one[: 3 * len(von_kries.SHARES)].reshape(3, -1) for one in (probe, reference))
    assert von_kries.coefficients(*quantiles) == pytest.approx(gain, abs=0.01)
    own, other = maps.distances(probe, np.stack([reference, stranger]))
    assert own < other / 5


def test_a_stretch_moves_probability_and_loses_none():
    joint = np.array([[0, 0], [0.25, 0.5], [0, 0], [0.25, 0]], np.float32)
    halved, doubled = von_kries.stretched(joint, np.array([0.5, 2]))
    assert halved.tolist() == [[0.25, 0.5], [0.25, 0], [0, 0], [0, 0]]
    assert doubled.tolist() == [[0, 0], [0, 0], [0.125, 0.25], [0.375, 0.25]]


def test_a_material_is_identified_under_another_light(home):
    with Recognizer.open(home, model="texture") as recognizer:
        for kind in range(6):
            recognizer.enroll(f"kind {kind}", [lit(material(kind, piece), 1) for piece in (0, 1)])
        assert recognizer.identify(lit(material(3), (1.2, 0.9, 0.5))).person == "kind 3"
        ranked = recognizer.identify(lit(material(4, piece=7), (0.6, 1, 1.2)), top=6)
        assert [one.person for one in ranked.candidates][:1] == ["kind 4"]
        assert len(ranked.candidates) == 6
        assert not recognizer.identify(lit(np.round(material(3) / 30) * 30, 1))
        assert recognizer.identify(lit(material(3, side=40), 1)).hint == "too far"
        assert recognizer.pipeline.modality.traits.door_factor is None


def test_real_materials_that_chose_no_setting(data, home):
    with Recognizer.open(home, model="texture") as recognizer:
        items = list_items(data / "texture/kth-tips2")
        unseen = [one for one in items if one.identity.startswith(("cork", "cracker", "wood"))]
        acquired = [acquire(recognizer.pipeline, item) for item in unseen]
        evaluation = protocol.evaluate(recognizer.pipeline, acquired)
    assert evaluation.rank_one.value >= 0.8
    assert evaluation.open_set.wrong_person.count == 0

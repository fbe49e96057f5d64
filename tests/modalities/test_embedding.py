import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.domain.keys import Keys
from edge_runtime.inference.manifest import Calibration, ModelInput
from edge_runtime.modalities.embedding.index import CosineIndex, vector_template
from edge_runtime.modalities.embedding.tensor import to_tensor

ORANGE = np.full((20, 40, 3), (255, 102, 0), np.uint8)


def wanted(colour="rgb", layout="nhwc", mean=(0, 0, 0), std=(1, 1, 1), **more):
    return ModelInput(8, 8, colour, layout, mean, std, **more)


def test_mean_and_deviation_follow_the_models_order_of_colours():
    tensor = to_tensor(ORANGE, wanted("bgr", "nchw", (0, 0.2, 0.5), (1, 2, 0.25)))
    assert (tensor.shape, tensor.dtype) == ((3, 8, 8), np.float32)
    assert tensor[:, 0, 0] == pytest.approx([0, 0.1, 2])


def test_grey_and_colour_stand_in_for_each_other():
    assert to_tensor(ORANGE[..., 1], wanted(white=255))[0, 0].tolist() == [102] * 3
    assert to_tensor(ORANGE, wanted("grey", mean=(0,), std=(1,), white=255))[0, 0] == [136]


def test_padding_keeps_all_and_cropping_keeps_the_middle():
    assert to_tensor(ORANGE, wanted(resize="pad"))[:, 0, 0].tolist() == [0, 0, 1, 1, 1, 1, 0, 0]
    framed = ORANGE.copy()
    framed[:, :6] = framed[:, -6:] = 0
    assert to_tensor(framed, wanted(resize="crop"))[..., 0].min() == 1


@given(st.integers(16, 300), st.integers(16, 300), st.sampled_from(["stretch", "crop", "pad"]))
def test_any_picture_comes_out_at_the_models_size(height, width, resize):
    shape = ModelInput(24, 37, "grey", "nhwc", (0,), (1,), resize=resize, crop_share=0.875)
    assert to_tensor(np.zeros((height, width), np.uint8), shape).shape == (24, 37, 1)


def test_scores_are_cosines_and_a_broken_output_resembles_nothing():
    vectors = ([3, 4], [4, 3], [-3, -4], [0, 0], [np.nan, np.nan])
    templates = [vector_template(np.array(vector, np.float32)) for vector in vectors]
    index = CosineIndex()
    assert index.score(templates[0], templates) == pytest.approx([1, 0.96, 0, 0, 0])
    assert not index.score(templates[4], templates).any()
    keys = Keys()
    for one in templates:
        keys.append(one.key)
    assert index.rank(templates[1], keys).argmax() == 1


@given(st.floats(1e-12, 0.01))
def test_a_cosines_threshold_stays_within_reach(rate):
    calibration = Calibration(2.5, 0.01, 0.2, 1e-4, 1e-6, "", is_cosine=True)
    assert 0.9 < calibration.threshold(rate) < 1
    assert calibration.chance(calibration.threshold(rate)) == pytest.approx(rate)

import json
import shutil

import pytest

from edge_runtime import Recognizer
from edge_runtime.domain.errors import BundleError
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.self_test import self_test


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(Bundle.shipped("palm").folder, tmp_path / "copy")


def edit(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("variant", ["int8.tflite", "int8.onnx"])
def test_each_variant_computes_what_the_trained_network_did(variant):
    trials = [trial for trial in self_test(Bundle.shipped("palm")) if trial.variant == variant]
    assert [trial.role for trial in trials] == ["locate", "embed"]
    assert all(trial.cosine > 0.995 for trial in trials)


def test_the_whole_shipped_bundle_is_within_a_megabyte():
    assert sum(path.stat().st_size for path in Bundle.shipped("palm").folder.iterdir()) <= 1_000_000


def test_a_changed_graph_is_refused(copy):
    with (copy / "embed.int8.tflite").open("ab") as graph:
        graph.write(b"\0")
    with pytest.raises(BundleError, match=r"embed\.int8\.tflite"):
        Recognizer.open(model=copy)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 99}, "newer"),
        ({"modality": "iris"}, "iris"),
        ({"calibration": None}, "cannot decide"),
        ({"graphs": {}}, "locate"),
        ({"reference": "../elsewhere"}, "reference"),
        ({"preprocessing": {}}, "another version"),
    ],
)
def test_an_unusable_manifest_is_refused(copy, changes, cause):
    edit(copy, **changes)
    with pytest.raises(BundleError, match=cause):
        Recognizer.open(model=copy)


def test_the_fingerprint_follows_preprocessing_but_not_calibration(copy):
    shipped = Bundle.shipped("palm")
    edit(copy, calibration=None)
    assert Bundle.load(copy).fingerprint == shipped.fingerprint
    assert shipped.with_enhancement("clahe").fingerprint != shipped.fingerprint


def test_templates_of_another_model_are_never_compared(recognizer, copy, photo):
    edit(copy, preprocessing={"stages": 1, "enhancement": "retinex"})
    with Recognizer.open(model=copy) as other:
        with pytest.raises(BundleError, match="enrolled with"):
            other.identify(photo(1))
        with pytest.raises(BundleError, match="enrolled with"):
            other.enroll("third", photo(3))

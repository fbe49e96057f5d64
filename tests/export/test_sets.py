import numpy as np
import pytest
import torch

from edge_export.networks.gait import GaitNetwork, Shape, StripConvolution
from edge_export.recipes.gait_bundle import WEIGHTS_FILE, load_network
from edge_export.training.discriminant import GDS, OMSM, Eigenbasis, Problem, spanning
from edge_export.training.gait_task import embed
from edge_export.training.genetic import Breeding, evolve
from edge_export.training.walks import batch_of
from edge_runtime import Recognizer
from edge_runtime.domain.modality import Sample
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities import load_modality
from edge_runtime.modalities.gait.silhouette import packed, resized
from edge_runtime.modalities.image_set.subspace import Method, similarities
from edge_runtime.simulation import camera, walker
from objects import views


def noisy_classes(seed):
    """Five classes of four sets. Most of each set is what all share."""
    rng = np.random.default_rng(seed)
    shared, own = 4 * rng.normal(size=(3, 60)), rng.normal(size=(5, 3, 60))
    labels = np.arange(5).repeat(4)
    sets = [
        rng.normal(size=(20, 6)) @ np.vstack([shared, own[one]]) + rng.normal(size=(20, 60))
        for one in labels
    ]
    return Problem(np.stack([Method(6).basis(one.astype(np.float32)) for one in sets]), labels)


def test_omsm_makes_the_classes_orthogonal():
    bases = np.stack(
        [Method(5).basis(one) for one in np.random.default_rng(0).normal(2, 1, (3, 9, 40))]
    )
    eigenbasis = Eigenbasis.of(bases, np.arange(3))
    projection = eigenbasis.projection(spanning(15, OMSM, 0, 15))
    projected = Method(5, projection=projection).projected(bases)
    assert similarities(bases, bases).min() > 0.15
    assert similarities(projected, projected) == pytest.approx(np.eye(3), abs=1e-3)


def test_the_ga_starts_from_both_and_never_falls_back():
    problem = noisy_classes(0)
    best, curve = evolve(problem, Breeding(40, 10), np.random.default_rng(0))
    baselines = [problem.fitness(problem.best(column)) for column in (OMSM, GDS)]
    assert curve == sorted(curve)
    assert problem.fitness(best) == curve[-1] >= max(baselines)
    assert problem.accuracy(best) == 1


@pytest.mark.parametrize(
    "options", [("ga",), ("gds", "--features", "pixels", "--compactness", 0.99)]
)
def test_a_fitted_projection_replaces_msm(options, edgeid, saved, tmp_path, home):
    for thing, turn in np.ndindex(6, 3):
        for place, view in enumerate(views(thing, 4 * turn, 16)):
            saved(f"things/{thing}/{turn}/{place}.png", view)
    assert not edgeid("enroll", "--from", tmp_path / "things", "--model", "image-set").exit_code
    trained = edgeid("train", tmp_path / "things", "--out", tmp_path / "fit", "--network", *options)
    assert ("omsm 18, gds 18, ga 18" if "ga" in options else "100.0% of sets") in trained.stderr
    assert not edgeid("models", "use", tmp_path / "fit").exit_code
    with Recognizer.open(home, model="image-set") as recognizer:
        assert recognizer.pipeline.modality.method.projection is not None
        assert recognizer.identify(views(4, 2, 16)).person == "4"
        assert not any(recognizer.identify(views(stranger)) for stranger in range(20, 30))


def test_another_bundle_gives_the_features(edgeid, saved, tmp_path):
    for person, shot in np.ndindex(4, 8):
        saved(f"palms/{person}/{shot}.png", camera.photograph(camera.hand_of(person), shot))
    options = "--network", "msm", "--features", "palm", "--out", tmp_path / "sets"
    assert not edgeid("train", tmp_path / "palms", *options).exit_code
    [figures] = edgeid("evaluate", tmp_path / "palms", "--model", tmp_path / "sets", "--json").rows
    assert figures["rank_1"]["value"] == 1


def test_a_papers_texture_descriptor_becomes_a_bundle(edgeid, data, tmp_path, home):
    folder, options = data / "texture/kth-tips2", ("--network", "texture", "--colour", "von-kries")
    assert not edgeid(
        "train", folder, *options, "--patterns", "1,8", "--out", tmp_path / "vk"
    ).exit_code
    edgeid("enroll", "cork", folder / "cork-a", "--model", "texture")
    assert not edgeid("models", "use", tmp_path / "vk", "--force").exit_code
    probe = folder / "cork-a/1_scale4-pose1.png"
    assert edgeid("identify", probe, "--model", "texture", "--json").rows[0]["person"] == "cork"


def test_sconvs_strips_do_not_see_each_other():
    layer, maps = StripConvolution(1, 8, Shape()).eval(), torch.zeros(1, 1, 24, 5)
    maps[0, 0, 4:12] = 1  # the trunk, in 1:2:1:2
    assert layer(maps).any(dim=(0, 1, 3)).nonzero().ravel().tolist() == list(range(4, 12))


@pytest.mark.parametrize(
    "shape",
    [Shape(8), Shape(8, 128, "fconv", "median", "mgp"), Shape(8, 64, "plain", "union", "none")],
)
def test_the_set_has_no_order(shape):
    torch.manual_seed(0)
    network, clip = GaitNetwork(shape, 3).eval(), silhouettes(1, 7, shape.height)
    forwards, backwards = embed(network, np.stack([clip, clip[::-1]]))
    assert forwards.shape == (shape.strips * shape.features,)
    assert forwards == pytest.approx(backwards, abs=1e-5)


def test_the_papers_batch_is_8_people_by_16_clips_of_30_consecutive_frames():
    walk = packed(np.arange(64)[:, None] < np.arange(1, 61)[:, None, None].repeat(44, 2))
    batch = batch_of([[walk, walk]] * 9, (8, 16), 30, np.random.default_rng(0))
    assert batch["image"].shape == (128, 30, 64, 44)
    assert np.unique(batch["person"], return_counts=True)[1].tolist() == [16] * 8
    steps = np.diff(batch["image"][:, :, :, 22].sum(axis=2), axis=1)
    assert np.mean((steps == 1).all(axis=1)) > 0.6  # the rest are tilted


def silhouettes(person, frames, height=64, start=0):
    return np.stack([resized(one, height) for one in walker.silhouettes(person, frames, start)])


@pytest.fixture
def walks(tmp_path):
    (folder := tmp_path / "walks").mkdir()
    for person in range(44):
        bits = packed(
            np.concatenate([silhouettes(person, 16, start=4.3 * walk) for walk in range(3)])
        )
        np.savez(folder / f"{person:02}.npz", bits=bits, names=list("abc"), lengths=[16] * 3)
    return folder


def test_a_gait_network_streams_on_the_device(edgeid, walks, tmp_path, home):
    options = "--network", "gait", "--steps", 20, "--batch", "4x2", "--held-out", 40
    trained = edgeid("train", walks, *options, "--out", tmp_path / "net", "--json")
    assert {row["file"] for row in trained.rows} >= {"embed.int8.tflite", "head.float.tflite"}
    bundle, clip = Bundle.load(tmp_path / "net"), silhouettes(50, 30)
    [batched] = embed(load_network(bundle.folder / WEIGHTS_FILE), clip[None])
    for variant, tolerance in (("float.tflite", 1e-5), ("int8.tflite", 0.02)):
        modality = load_modality(Bundle(bundle.folder, bundle.manifest, variant))
        first, second = (
            modality.encode(Sample({"silhouettes": packed(order)})).detail["vector"]
            for order in (clip, np.random.default_rng(0).permutation(clip))
        )
        assert (first == second).all()
        assert first @ batched > 1 - tolerance

    with Recognizer.open(home, model="gait") as recognizer:
        recognizer.enroll("walker", walker.film([50], 0))
        assert not edgeid("models", "use", bundle.folder, "--force").exit_code
        assert recognizer.identify(walker.film([50], 0)).person == "walker"
        assert recognizer.pipeline.bundle.fingerprint == bundle.fingerprint


def test_only_max_pooling_is_exported(edgeid, walks, tmp_path):
    options = "--network", "gait", "--steps", 1, "--pooling", "median", "--held-out", 2
    refused = edgeid("train", walks, *options, "--out", tmp_path / "net")
    assert "of walks are nearest their own" in refused.stderr
    assert "Only max pooling streams" in refused.stderr
    assert not (tmp_path / "net").exists()

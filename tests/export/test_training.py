import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from edge_export.convert.pytorch import ChannelsLast, source_of
from edge_export.networks.palmnet import Classifier, palmnet, shufflenet
from edge_export.recipes.fine_tuned import shipped_descriptor
from edge_export.samples import Reading, Seen
from edge_export.training import loop
from edge_export.training.crops import PIXELS
from edge_export.training.people import from_folder
from edge_export.training.real_pairs import RealCrops, aligned_pairs
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.measures import cosine
from edge_runtime.inference.self_test import self_test
from edge_runtime.modalities.enhance import gabor
from edge_runtime.modalities.palm.crop import already_cut
from edge_runtime.modalities.palm.poses import MIDDLE
from edge_runtime.simulation import camera

pytestmark = pytest.mark.filterwarnings("ignore")  # PyTorch's exporters warn of their own insides


@pytest.fixture(scope="module")
def palms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("palms")
    for person in range(8):
        (folder / f"palm-{person}").mkdir()
        for shot in range(4):
            crop = camera.close_up(camera.hand_of(person), 10 * person + shot)
            Image.fromarray(crop).save(folder / f"palm-{person}" / f"{shot}.png")
    return folder


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path):
    def run(checkpoint, fail_after=None):
        drawn = []

        def batch(rng):
            if len(drawn) == fail_after:
                raise KeyboardInterrupt
            drawn.append(rng.standard_normal((4, 1, 8, 8), np.float32))
            return {"image": drawn[-1]}

        class Network(torch.nn.Conv2d):
            def forward(self, image):
                return {"map": super().forward(image)}

        def losses(outputs, batch):
            return {"copy": (outputs["map"] - batch["image"]).square().mean()}

        torch.manual_seed(0)
        task = loop.Task(
            checkpoint, Network(1, 1, 3, padding=1), batch, losses, 200, loop.one_cycle(0.01)
        )
        curve = loop.train(task, loop.Run(tmp_path))
        return task.network.weight, curve, len(drawn)

    with pytest.raises(KeyboardInterrupt):
        run("broken", fail_after=125)
    resumed, curve, steps = run("broken")
    unbroken, whole_curve, _ = run("unbroken")
    assert steps == 80
    assert torch.equal(resumed, unbroken)
    assert curve == whole_curve
    assert curve[-1]["copy loss"] < curve[0]["copy loss"] / 2


def test_a_gpu_s_workers_draw_the_batches_that_one_core_would(tmp_path):
    task = loop.Task("any", None, lambda rng: {"image": rng.random(3)}, None, 9, None)
    alone, ahead = (
        [
            {name: tensor.tolist() for name, tensor in batch.items()}
            for batch in loop.batches_of(task, loop.Run(tmp_path, 0, device), range(4, 9))
        ]
        for device in ("cpu", "cuda")
    )
    assert (ahead, len(ahead)) == (alone, 5)


@pytest.mark.parametrize(
    ("body", "millions"),
    [(palmnet(0.5), 0.49), (palmnet(1), 1.37), (palmnet(2), 4.47), (shufflenet(), 0.55)],
)
def test_the_networks_are_the_papers_size(body, millions):
    parameters = sum(parameter.numel() for parameter in Classifier(body, 200).parameters())
    assert parameters / 1e6 == pytest.approx(millions, rel=0.05)


def test_fine_tuning_starts_from_the_shipped_model():
    reference = Bundle.shipped("palm").reference()
    outputs = source_of(ChannelsLast(shipped_descriptor())).run(reference["embed"].astype("f4"))
    assert min(cosine(out, reference[f"embed.{name}"]) for name, out in outputs.items()) > 0.99999


def test_the_split_is_by_person(palms):
    people = from_folder(palms, Reading("palm", cropped=True), 0, 3, print)
    training, held_out = (
        {seen.path.parent for own in half for seen in own}
        for half in (people.training, people.held_out)
    )
    assert (len(training), len(held_out), training & held_out) == (5, 3, set())
    assert {item.path.parent for item in people.validation.items} == held_out


def test_real_pairs_lie_as_their_motion_says(crop_pipeline):
    crop = camera.close_up(camera.hand_of(1), 0)
    motion = cv2.getRotationMatrix2D((40, 90), 12, 1.03) + np.array([[0.03, 0, 5], [0, -0.03, -3]])
    moved = cv2.warpAffine(crop, motion, crop.shape, borderMode=cv2.BORDER_REFLECT)
    pairs = aligned_pairs(
        [[Seen(None, already_cut(one), one) for one in (crop, moved)]], crop_pipeline
    )
    rng = np.random.default_rng(0)
    crops = RealCrops(rng, pairs, 1, gabor, synthetic_share=0)
    for _ in range(20):
        first, second, (turn, squeeze, shift) = crops._pair(rng, None)
        points = (turn * PIXELS + squeeze * PIXELS.conj() + shift + MIDDLE).astype(np.complex64)
        aligned = cv2.remap(second, points.real.copy(), points.imag.copy(), cv2.INTER_LINEAR)
        middle = np.s_[30:-30, 30:-30]
        assert np.corrcoef(first[middle].ravel(), aligned[middle].ravel())[0, 1] > 0.95


def trained(edgeid, tmp_path, *arguments):
    result = edgeid("train", *arguments, "--out", tmp_path / "new", "--json")
    assert result.exit_code == 0, result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["new"]
    assert all(row["mean_cosine"] >= 0.995 for row in result.rows)
    bundle = Bundle.load(tmp_path / "new")
    assert not any(trial.problem for trial in self_test(bundle))
    assert bundle.manifest.calibration is None
    assert not any(b"site-packages" in path.read_bytes() for path in bundle.folder.iterdir())
    assert "held-out" in bundle.read("embed.curve.csv").decode()
    assert Image.open(bundle.folder / "curve.png").width > 500
    return bundle, result.rows


def test_synthetic_training_ends_in_a_verified_bundle(edgeid, tmp_path):
    bundle, _ = trained(edgeid, tmp_path, "--effort", 0.003)
    assert list(bundle.manifest.graphs) == ["locate", "embed"]
    assert edgeid("train", "--out", tmp_path / "new").exit_code == 2


def test_fine_tuning_keeps_telling_palms_apart(edgeid, tmp_path, palms):
    bundle, rows = trained(edgeid, tmp_path, palms, "--cropped", "--effort", 0.02)
    assert bundle.fingerprint != Bundle.shipped("palm").fingerprint
    assert [row["eer"] for row in rows] == [0] * 4


def test_palmnet_learns_from_a_folder(edgeid, tmp_path, palms):
    options = ["--network", "palmnet", "--blocks", "1,1,1", "--size", 64, "--epochs", 25]
    bundle, _ = trained(edgeid, tmp_path, palms, "--cropped", *options)
    losses = np.loadtxt(bundle.folder / "embed.curve.csv", delimiter=",", skiprows=1)[:, 1]
    assert losses[-1] < losses[0] / 2
    assert edgeid("evaluate", palms, "--cropped", "--model", bundle.folder).exit_code == 0


def test_what_cannot_be_trained_is_refused(edgeid, tmp_path, palms):
    def refusal(*arguments):
        return edgeid("train", *arguments, "--out", tmp_path / "new").stderr

    assert "does not apply" in refusal("--epochs", 3)
    assert "--cropped" in refusal(palms)
    assert "It takes 9" in refusal(palms, "--cropped", "--held-out", 7)
    assert not list(tmp_path.iterdir())

import json
import runpy
import shutil
import zipfile

import numpy as np
import onnx
import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from safetensors.torch import save_file

from edge_runtime import Recognizer
from edge_runtime.cli.main import main
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import camera

pytestmark = pytest.mark.filterwarnings("ignore")  # PyTorch's exporters warn of their own insides

NETWORKS = """
import torch
from torch import nn

class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 8, 3, 2, 1)
        self.second = nn.Conv2d(8, 4, 3, 2, 1, bias=False)
        self.norm = nn.BatchNorm2d(4)
        self.head = nn.Linear(256, 64, bias=False)

    def forward(self, image):
        maps = self.norm(self.second(self.first(image).relu()))
        return {"maps": maps, "vector": self.head(maps.flatten(1))}

def small():
    return Small()
"""
SCALING = ["--mean", "0.5", "--std", "0.25"]
OPTIONS = ["--output", "vector", *SCALING]


def scene(thing, view):
    """A patchwork of colours for each thing, a little different in each view."""
    patches = np.random.default_rng(thing).uniform(20, 235, (6, 8, 3))
    patches += np.random.default_rng([thing, view]).normal(0, 5, patches.shape)
    return np.asarray(Image.fromarray(patches.clip(0, 255).astype(np.uint8)).resize((64, 48)))


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def as_in_the_notebook(network, pixels):
    resized = np.asarray(Image.fromarray(pixels).resize((32, 32), Image.Resampling.BILINEAR))
    tensor = (torch.tensor(resized).permute(2, 0, 1) / 255 - 0.5) / 0.25
    return network(tensor[None])["vector"].detach().numpy()


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """An engineer's folder: a network in several forms, images, and the notebook's outputs."""
    folder = tmp_path_factory.mktemp("shop")
    (folder / "networks.py").write_text(NETWORKS)
    torch.manual_seed(0)
    network = runpy.run_path(folder / "networks.py")["small"]().eval()
    save_file(network.state_dict(), folder / "weights.safetensors")
    example, batch = torch.zeros(2, 3, 32, 32), ({0: torch.export.Dim("batch")},)
    torch.export.save(
        torch.export.export(network, (example,), dynamic_shapes=batch), folder / "small.pt2"
    )
    names = {"input_names": ["pixels"], "output_names": ["maps", "vector"]}
    torch.onnx.export(network, (example,), folder / "small.onnx", dynamic_shapes=batch, **names)
    for thing in range(40):
        save(folder / "calibration" / f"{thing}.png", scene(100 + thing, 0))
        for view in range(6):
            save(folder / "validation" / f"{thing}" / f"{view}.png", scene(thing, view))
    for thing in range(3):
        path = save(folder / "reference" / f"{thing}.png", scene(thing, 9))
        np.save(path.with_suffix(".npy"), as_in_the_notebook(network, scene(thing, 9)))
    return folder


@pytest.fixture(scope="module")
def exported(shop):
    arguments = [
        *("export", f"{shop / 'networks.py'}:small", "--weights", shop / "weights.safetensors"),
        *(
            "--size",
            "32",
            *OPTIONS,
            "--calibration",
            shop / "calibration",
            "--out",
            shop / "bundle",
        ),
        *("--reference", shop / "reference", "--validation", shop / "validation", "--json"),
    ]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return Bundle.load(shop / "bundle"), [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def export(edgeid, shop, tmp_path):
    def run(model, *options, calibration=shop / "calibration"):
        out = tmp_path / "out" / "bundle"
        result = edgeid(
            "export", model, "--calibration", calibration, "--out", out, "--json", *options
        )
        assert [path.name for path in out.parent.glob("*")] == ["bundle"] * (result.exit_code == 0)
        result.files, result.out = [row["file"] for row in result.rows], out
        return result

    return run


def test_pytorch_gives_both_formats_in_both_precisions(exported):
    bundle, rows = exported
    names = ["int8.tflite", "int8.onnx", "float.tflite", "float.onnx"]
    assert [row["file"] for row in rows] == [f"embed.{name}" for name in names]
    assert all(row["worst_cosine"] > 0.995 and row["eer"] < 0.01 for row in rows)
    assert bundle.manifest.calibration.is_cosine
    for path in bundle.folder.iterdir():
        assert b"site-packages" not in path.read_bytes()
        assert bytes(bundle.folder.parent) not in path.read_bytes()


def test_the_device_computes_what_the_notebook_did(exported, shop, edgeid):
    edgeid("models", "use", exported[0].folder)
    with Recognizer.open(model="image") as recognizer:
        vector = recognizer.pipeline.capture(scene(0, 9)).template.detail["vector"]
        expected = np.load(shop / "reference" / "0.npy")[0]
        assert vector @ expected / np.linalg.norm(expected) > 0.995

        recognizer.enroll("one", [scene(201, 0), scene(202, 0)])
        recognizer.enroll("two", shop / "validation" / "2")
        probes = [scene(201, 7), scene(202, 7), scene(2, 7), scene(203, 7)]
        assert [recognizer.identify(one).person for one in probes] == ["one", "one", "two", None]
        assert recognizer.identify(np.zeros((50, 50, 3), np.uint8)).hint == "blank"


def test_a_pt2_file_declares_its_input(export, shop):
    result = export(
        shop / "small.pt2", *OPTIONS, "--reference", shop / "reference", "--precision", "float"
    )
    assert result.files == ["embed.float.tflite", "embed.float.onnx"]


def test_onnx_with_a_dynamic_batch_and_no_calibration(export, shop, edgeid):
    result = export(shop / "small.onnx", *OPTIONS, "--reference", shop / "reference")
    assert result.files == ["embed.int8.onnx", "embed.float.onnx"]
    assert edgeid("evaluate", shop / "validation", "--model", result.out).exit_code == 0
    enrolled = edgeid("enroll", "one", shop / "validation" / "1", "--model", result.out)
    assert "cannot decide" in enrolled.stderr


def test_onnx_that_is_old_channels_last_and_takes_bytes(export, tmp_path):
    model = onnx.parser.parse_model("""
        <ir_version: 6, opset_import: ["": 11]>
        net (uint8[4, 16, 16, 3] image) => (float[4, 1] mean) {
            cast = Cast <to = 1> (image)
            planes = Transpose <perm = [0, 3, 1, 2]> (cast)
            embedding = AveragePool <kernel_shape = [4, 4], strides = [4, 4]> (planes)
            flat = Flatten (embedding)
            mean = ReduceMean <axes = [1]> (flat)
        }""")
    onnx.save(model, tmp_path / "old.onnx")
    assert "an embedding has 2" in export(tmp_path / "old.onnx").stderr
    result = export(tmp_path / "old.onnx", "--output", "embedding")
    wanted = Bundle.load(result.out).manifest.input
    assert (wanted.layout, wanted.height, wanted.white) == ("nhwc", 16, 255)


def test_tflite_float_and_an_inner_tensor(export, exported):
    source = exported[0].folder / "embed.float.tflite"
    inner = export(source, *SCALING, "--output", "none").stderr.partition("such as ")[2].split(", ")
    result = export(source, *SCALING, "--output", inner[1])
    assert result.exit_code == 0, result.stderr
    assert result.files == ["embed.int8.tflite", "embed.float.tflite"]
    assert Bundle.load(result.out).reference()["embed.embedding"].size > 64


@pytest.mark.parametrize("file", ["embed.int8.tflite", "embed.int8.onnx"])
def test_a_quantised_model_is_taken_as_it_is(export, exported, file):
    assert export(exported[0].folder / file, *SCALING).files == [file]


def test_inputs_outside_a_quantised_models_range_are_refused(export, exported):
    refused = export(exported[0].folder / "embed.int8.tflite", "--white", "255")
    assert "wrong range" in refused.stderr


def test_a_plain_model_works_on_palms_and_refuses_junk(export, shop, tmp_path, photo, edgeid):
    for person in range(24):
        save(tmp_path / "palms" / f"{person}.png", camera.close_up(camera.hand_of(person), 0))
    options = [*OPTIONS, "--modality", "palm", "--enhance", "gabor"]
    assert (
        "--cropped" in export(shop / "small.onnx", *options, calibration=tmp_path / "palms").stderr
    )
    result = export(shop / "small.onnx", *options, "--cropped", calibration=tmp_path / "palms")
    assert edgeid("models", "add", result.out).exit_code == 0

    bundle = Bundle.load(result.out)
    assert Pipeline.load(bundle, Settings()).capture(photo(1)).template.key.shape == (64,)
    noise = np.random.default_rng(0).integers(0, 255, (128, 128), np.uint8)
    assert Pipeline.load(bundle, Settings(), cropped=True).capture(noise).hint == "no hand"


@pytest.mark.parametrize(
    ("wrong", "remedy"),
    [
        (["--colour", "bgr"], "--colour rgb"),
        (["--resize", "crop"], "--resize stretch"),
        (["--interpolation", "nearest"], "--interpolation bilinear"),
        (["--mean", "0.1"], "Check the weights"),
        (["--output", "maps"], "same tensor"),
    ],
)
def test_a_mismatch_with_the_notebook_is_caught(export, shop, wrong, remedy):
    refused = export(shop / "small.onnx", *OPTIONS, *wrong, "--reference", shop / "reference")
    assert refused.exit_code == 2
    assert remedy in refused.stderr


@pytest.mark.parametrize(
    ("images", "cause"),
    [
        ([scene(thing, 0) for thing in range(5)], "at least 20"),
        ([scene(0, 0)] * 30, "29 repeated"),
        ([np.full((48, 64), level, np.uint8) for level in range(30)], "30 blank"),
        ([scene(thing, 0) // 128 for thing in range(30)], "range 0 to 1"),
        ([scene(thing, 0) // 16 for thing in range(30)], "wrong range"),
    ],
)
def test_calibration_that_cannot_serve_is_refused(export, shop, tmp_path, images, cause):
    for number, pixels in enumerate(images):
        save(tmp_path / "images" / f"{number}.png", pixels)
    assert cause in export(shop / "small.onnx", *OPTIONS, calibration=tmp_path / "images").stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (SCALING, "several outputs"),
        ([*OPTIONS, "--size", "64"], "takes 32x32"),
        ([*OPTIONS, "--colour", "grey"], "3 channels"),
        ([*OPTIONS, "--mean", "127.5"], "different scales"),
        ([*OPTIONS, "--mean", "127.5", "--std", "127.5", "--white", "1"], "wrong range"),
        ([*OPTIONS, "--mean", "0.1,0.2"], "3 of mean"),
        ([*OPTIONS, "--std", "0"], "std"),
    ],
)
def test_options_that_do_not_fit_are_refused(export, shop, options, cause):
    assert cause in export(shop / "small.onnx", *options).stderr


def test_too_few_identities_are_refused(export, shop, tmp_path):
    for thing in range(10):
        shutil.copytree(shop / "validation" / str(thing), tmp_path / "few" / str(thing))
    assert (
        "40 identities"
        in export(shop / "small.onnx", *OPTIONS, "--validation", tmp_path / "few").stderr
    )


@pytest.fixture
def fragile(shop, tmp_path):
    """The same function, but one channel between the two convolutions dwarfs the others."""
    model = onnx.load(shop / "small.onnx")
    first, second = (node for node in model.graph.node if node.op_type == "Conv")
    first.name, second.name = "first", "second"
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for name, place, factor in [
        (first.input[1], 0, 1e3),
        (first.input[2], 0, 1e3),
        (second.input[1], np.s_[:, 0], 1e-3),
    ]:
        values = onnx.numpy_helper.to_array(weights[name]).copy()
        values[place] *= factor
        weights[name].CopyFrom(onnx.numpy_helper.from_array(values, name))
    onnx.save(model, tmp_path / "fragile.onnx")
    return tmp_path / "fragile.onnx"


def test_sensitive_layers_stay_in_float(export, fragile):
    mixed, _ = export(fragile, *OPTIONS).rows
    assert (mixed["file"], mixed["mean_cosine"] > 0.99) == ("embed.mixed.onnx", True)
    assert any(layer.startswith("second#") for layer in mixed["float_layers"])


def test_or_they_are_named_in_a_refusal(export, fragile):
    refused = export(fragile, *OPTIONS, "--min-cosine", "0.99999999999")
    assert refused.exit_code == 2
    assert "second#" in refused.stderr


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_no_pickle_runs_code(export, shop, tmp_path):
    torch.save({"state_dict": Trap(tmp_path / "sprung")}, tmp_path / "trap.pt")
    with (
        zipfile.ZipFile(shop / "small.pt2") as good,
        zipfile.ZipFile(tmp_path / "trap.pt2", "w") as bad,
    ):
        for name in good.namelist():
            is_pickle = "sample_inputs" in name
            bad.writestr(
                name, (tmp_path / "trap.pt").read_bytes() if is_pickle else good.read(name)
            )
    function = f"{shop / 'networks.py'}:small"
    assert "pickled" in export(function, "--weights", tmp_path / "trap.pt").stderr
    assert "pickled" in export(tmp_path / "trap.pt2").stderr
    assert "MODULE:FUNCTION" in export(tmp_path / "trap.pt").stderr
    assert not (tmp_path / "sprung").exists()


def test_a_function_needs_its_weights_and_a_size(export, shop, tmp_path, monkeypatch):
    monkeypatch.chdir(shop)
    assert "random weights" in export("networks:small").stderr
    state = {
        f"module.{name}": tensor
        for name, tensor in runpy.run_path("networks.py")["small"]().state_dict().items()
    }
    torch.save({"state_dict": state, "epoch": 3}, tmp_path / "last.ckpt")
    assert "--size" in export("networks:small", "--weights", tmp_path / "last.ckpt").stderr


@pytest.mark.parametrize("name", ["cut.onnx", "cut.tflite", "cut.pt2"])
def test_a_damaged_model_gets_a_plain_error(export, shop, tmp_path, name):
    (tmp_path / name).write_bytes((shop / "small.onnx").read_bytes()[:200])
    assert f"Could not load {tmp_path / name}" in export(tmp_path / name).stderr


def test_a_large_bias_on_tiny_weights_survives_int8(export, tmp_path):
    class Gated(torch.nn.Conv2d):
        def forward(self, image):
            return (image * super().forward(image))[..., ::4, ::4]

    network = Gated(3, 3, 1)
    network.weight.data *= 1e-9
    network.bias.data = torch.tensor([3.0, 2, 1])
    program = torch.export.export(network.eval(), (torch.zeros(1, 3, 32, 32),))
    torch.export.save(program, tmp_path / "gated.pt2")
    files = export(tmp_path / "gated.pt2", *SCALING, "--precision", "int8").files
    assert files == ["embed.int8.tflite", "embed.int8.onnx"]

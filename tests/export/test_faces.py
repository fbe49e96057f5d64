"""Faces, from the recipes to the door, on real photographs."""

import os
import shutil
import time
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from sklearn.svm import SVC

from door_site import SHAPE, hand, until
from edge_export.detector import FILE
from edge_export.networks.dlib_face import CHIP, MEAN, DlibFace
from edge_export.recipes import dlib_face, face_wavelet
from edge_runtime import EdgeIdError, Recognizer
from edge_runtime.capture.files import identities_in
from edge_runtime.capture.images import read_image
from edge_runtime.catalogue import Catalogue
from edge_runtime.cli.main import main
from edge_runtime.modalities.face import svm
from edge_runtime.modalities.face.wavelet import Fit, digest
from edge_runtime.store.database import Database

pytestmark = pytest.mark.filterwarnings("ignore")  # PyTorch's exporters warn of their own insides


def make(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def detector():
    if not os.environ.get("EDGEID_DETECTOR"):
        pytest.skip(f"set EDGEID_DETECTOR to the folder of {FILE}")


@pytest.fixture(scope="module")
def orl(data, detector):
    return list(identities_in(data / "face/orl").values())


@pytest.fixture(scope="module")
def staff(orl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("staff")
    for number, own in enumerate(orl[:12]):
        (folder / f"p{number}").mkdir()
        for path in own[:5]:
            shutil.copy(path, folder / f"p{number}")
    return folder


@pytest.fixture(scope="module")
def wavelet(staff, tmp_path_factory):
    out = tmp_path_factory.mktemp("bundles") / "wavelet"
    make("train", staff, "--network", "face-wavelet", "--out", out)
    return out


def in_a_room(path):
    frame, face = np.full(SHAPE, 60, np.uint8), read_image(path).repeat(2, 0).repeat(2, 1)
    frame[120 : 120 + face.shape[0], 220 : 220 + face.shape[1]] = face
    return frame


def test_the_conversion_agrees_with_dlib():
    dlib = pytest.importorskip("dlib")
    weights = Path(find_spec(dlib_face.PACKAGE).origin).with_name("models") / dlib_face.FILE
    chip = np.random.default_rng(0).integers(0, 255, (15, 15, 3), np.uint8)
    chip = chip.repeat(CHIP // 15, 0).repeat(CHIP // 15, 1)
    theirs = dlib.face_recognition_model_v1(str(weights)).compute_face_descriptor(chip)
    scaled = torch.tensor((chip - MEAN) / 256, dtype=torch.float32).permute(2, 0, 1)
    ours = DlibFace(dlib_face.read_weights())(scaled[None])[0].detach().numpy()
    assert np.abs(ours - theirs).max() < 1e-4


@pytest.mark.parametrize("kernel", svm.KERNELS)
@pytest.mark.parametrize("classes", [3, 7])
def test_the_device_classifies_as_scikit_learn_does(kernel, classes):
    class Fitted:
        vectors = np.random.default_rng(0).normal(size=(70, 6))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        labels = np.arange(70) % classes

    probes = np.random.default_rng(1).normal(0, 0.4, (50, 6))
    likeness = svm.KERNELS[kernel]
    theirs = SVC(C=face_wavelet.PENALTY, kernel="precomputed")
    theirs.fit(likeness(Fitted.vectors @ Fitted.vectors.T), Fitted.labels)
    machine = face_wavelet.fit_machine(Fitted, kernel)
    expected = theirs.predict(likeness(probes @ Fitted.vectors.T)).tolist()
    assert [svm.classify(machine, probe) for probe in probes] == expected


def test_another_file_is_not_taken_for_the_detector(edgeid, tmp_path):
    (tmp_path / FILE).write_bytes(b"something else")
    out = tmp_path / "out"
    result = edgeid(
        "export", "face", "--calibration", tmp_path, "--detector", tmp_path, "--out", out
    )
    assert "its hash differs" in result.output
    assert not out.exists()


def test_the_recommended_model_from_export_to_the_door(orl, staff, site, edgeid, tmp_path):
    make("export", "face", "--calibration", staff, "--out", tmp_path / "dlib")
    make("models", "use", tmp_path / "dlib")
    site.enrol("first", 1)
    site.enrol("second", 2)
    with Recognizer.open(site.home, model="face") as faces:
        pair = [np.hstack([read_image(orl[0][n]), read_image(orl[1][n])]) for n in range(3)]
        with pytest.raises(EdgeIdError, match="several faces"):
            faces.enroll("both", pair)
        assert faces.identify(hand(1)).hint == "no face"
    for name, own in zip(("first", "second"), orl, strict=False):
        make("enroll", name, *own[:5], "--model", "face", "--add")
    with Recognizer.open(site.home, model="face") as faces:
        assert [faces.identify(own[7]).person for own in orl[:2]] == ["first", "second"]
        assert not any(faces.identify(own[7]) for own in orl[2:])

    site.start("--model", "palm", "--model", "face")
    site.show(in_a_room(orl[0][7]))
    until(lambda: "first" in (site.folder / "output").read_text())
    time.sleep(0.5)
    assert not site.pulses()
    site.show(hand(1, 5))
    until(site.pulses)


def test_an_arcface_style_model_is_brought_through_export(orl, staff, tmp_path):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 4, 8, 8), torch.nn.Flatten(), torch.nn.Linear(784, 512)
    example = (torch.zeros(1, 3, 112, 112),)
    torch.onnx.export(torch.nn.Sequential(*layers).eval(), example, tmp_path / "arc.onnx")
    scaling = "--mean", "0.5", "--std", "0.5"
    make(
        *("export", tmp_path / "arc.onnx", "--modality", "face", *scaling, "--precision", "float"),
        *("--calibration", staff, "--validation", orl[0][0].parents[1], "--out", tmp_path / "arc"),
    )
    with Recognizer.open(tmp_path / "home", model=tmp_path / "arc") as faces:
        faces.enroll("first", orl[0][:1])  # an untrained network knows only the same image
        assert faces.identify(orl[0][0]).person == "first"
        assert not faces.identify(orl[1][0])


def test_wavelets_find_the_fitted_and_latecomers_but_no_stranger(orl, wavelet, home):
    with Recognizer.open(home, model=wavelet) as faces:
        for number in (*range(12), 20):
            faces.enroll(f"p{number}", orl[number][:5])
        answers = {
            number: [faces.identify(path).person for path in own[5:]]
            for number, own in enumerate(orl[:24])
        }
    assert all(set(found) <= {None, f"p{number}"} for number, found in answers.items())
    assert sum(any(answers[number]) for number in range(12)) >= 10
    assert any(answers[20])


def test_erasure_and_backup_cover_a_fitted_bundle(orl, staff, wavelet, home, tmp_path, monkeypatch):
    def held(home):
        [bundle] = Catalogue(home).installed().values()
        assert len(list(home.rglob("fit.npz"))) == 1
        return set(Fit.unpack(bundle.asset("fit")).names.tolist())

    make("models", "use", wavelet)
    for name, number in (("p0", 0), ("known by another name", 1), ("p2", 2)):
        make("enroll", name, *orl[number][:5], "--model", "face")
    make("people", "remove", "p0", "known by another name", "--yes")
    assert held(home) == {digest(f"p{number}") for number in range(2, 12)}
    with closing(Database(home, create=False)) as database:
        assert not database.execute("SELECT * FROM unforgotten")

    monkeypatch.setenv("EDGEID_PASSPHRASE", "a long enough passphrase")
    make("backup", tmp_path / "backup")
    make("restore", tmp_path / "backup", "--home", tmp_path / "new", "--yes")
    assert held(tmp_path / "new") == held(home)
    with Recognizer.open(tmp_path / "new", model="face") as faces:
        assert [faces.identify(own[0]).person for own in orl[:3]] == [None, None, "p2"]

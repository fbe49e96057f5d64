import json
import shutil
import subprocess
import sys
import time
from itertools import islice

import msgspec
import pytest

from edge_runtime import Recognizer
from edge_runtime.capture.sources import Frame
from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.errors import BundleError
from edge_runtime.domain.settings import Settings
from edge_runtime.inference import bundle as bundles
from edge_runtime.inference.bundle import Bundle
from edge_runtime.operations import models, upgrade
from edge_runtime.terminal.loop import Loop

SHIPPED = Bundle.shipped("palm")
UNREACHABLE = msgspec.to_builtins(SHIPPED.manifest.calibration) | {"score": 0.99}


def active(edgeid):
    [row] = [row for row in palm_models(edgeid) if row["active"]]
    return row


def palm_models(edgeid):
    return [row for row in edgeid("models", "list", "--json").rows if row["modality"] == "palm"]


def fingerprints(recognizer):
    rows = recognizer.registry().database.execute("SELECT fingerprint FROM templates")
    return [fingerprint for (fingerprint,) in rows]


def use(home, folder, progress):
    return models.use(Catalogue(home), Bundle.load(folder), Settings(), progress=progress)


def test_add_keeps_the_fastest_variant_that_is_right(edgeid, other_model):
    [added] = edgeid("models", "add", other_model("new"), "--json").rows
    trials = [trial for trial in added["trials"] if trial["role"] == "embed"]
    assert added["variant"] == min(trials, key=lambda trial: trial["milliseconds"])["variant"]
    assert not added["active"]


def test_add_passes_over_a_variant_that_is_wrong(edgeid, other_model):
    graphs = SHIPPED.manifest.graphs
    wrong = graphs["embed"] | {"int8.tflite": "locate.int8.tflite"}
    [added] = edgeid(
        "models", "add", other_model("new", graphs=graphs | {"embed": wrong}), "--json"
    ).rows
    assert added["variant"] == "int8.onnx"
    none = {"int8.tflite": "locate.int8.tflite"}
    refused = edgeid("models", "add", other_model("bad", graphs=graphs | {"embed": none}))
    assert "No 'embed' graph" in refused.stderr


def test_add_refuses_a_changed_file_and_installs_nothing(edgeid, other_model, home):
    folder = other_model("new")
    (folder / "locate.int8.onnx").write_bytes(b"other")
    assert "locate.int8.onnx is not the file" in edgeid("models", "add", folder).stderr
    assert not home.exists()


@pytest.mark.parametrize("name", ["../out", ".hidden", "palm", "first"])
def test_add_refuses_a_name_that_is_taken_or_a_path(edgeid, other_model, name):
    edgeid("models", "add", other_model("first"))
    assert edgeid("models", "add", other_model("second"), "--name", name).exit_code == 2


def test_use_and_going_back(recognizer, edgeid, other_model, photo):
    folder = other_model("new")
    [change] = edgeid("models", "use", folder, "--json").rows
    shutil.rmtree(folder)
    assert (change["rebuilt"], active(edgeid)["name"]) == (6, "new")
    assert recognizer.identify(photo(1)).person == "first"
    assert fingerprints(recognizer) == [change["fingerprint"]] * 6
    assert "in use" in edgeid("models", "remove", "new").stderr

    edgeid("models", "use", change["previous"])
    assert active(edgeid)["shipped"]
    assert recognizer.identify(photo(2)).person == "second"
    assert fingerprints(recognizer) == [SHIPPED.fingerprint] * 6
    assert edgeid("models", "remove", "new").exit_code == 0
    assert len(palm_models(edgeid)) == 1


def test_a_running_loop_answers_throughout(recognizer, home, other_model, photo):
    loop, answers = Loop(recognizer.registry()), []

    def present():
        frame = Frame(photo(1 + len(answers) % 2), "camera", len(answers))
        answers.append([result.person for result in loop.feed(frame)])

    def progress(work, name, length):
        for item in work:
            present()
            yield item

    change = use(home, other_model("new"), progress)
    present(), present()
    assert answers == [["first"], ["second"]] * 5
    assert recognizer.pipeline.bundle.fingerprint == change.fingerprint


def test_changes_during_a_rebuild_hold(recognizer, home, other_model, photo):
    def progress(work, name, length):
        if name == "rebuilding" and length == 6:
            recognizer.enroll("third", photo(3, 1))
            recognizer.remove("first")
        return work

    use(home, other_model("new"), progress)
    assert [recognizer.identify(photo(one)).person for one in (1, 2, 3)] == [
        None,
        "second",
        "third",
    ]
    assert len(fingerprints(recognizer)) == 4


def test_an_enrolment_that_spans_a_change_gets_the_new_templates(
    recognizer, edgeid, other_model, photo
):
    folder = other_model("new")
    recognizer.enroll("third", photo(3, 1), tick=lambda: edgeid("models", "use", folder))
    assert set(fingerprints(recognizer)) == {Bundle.load(folder).fingerprint}
    assert recognizer.identify(photo(3)).person == "third"


def test_a_rebuild_that_is_cut_short_changes_nothing_and_resumes(
    recognizer, home, edgeid, other_model, photo, monkeypatch
):
    def progress(work, name, length):
        yield from islice(work, 5)
        raise KeyboardInterrupt

    monkeypatch.setattr(models, "BATCH", 2)
    with pytest.raises(KeyboardInterrupt):
        use(home, other_model("new"), progress)
    assert active(edgeid)["shipped"]
    assert recognizer.identify(photo(1)).person == "first"
    assert edgeid("models", "use", "new", "--json").rows[0]["rebuilt"] == 2


def test_a_model_that_would_shut_people_out_is_refused(recognizer, edgeid, other_model, photo):
    folder = other_model("strict", calibration=UNREACHABLE)
    refused = edgeid("models", "use", folder)
    assert refused.exit_code == 2
    assert "first (" in refused.stderr
    assert "second (" in refused.stderr
    assert fingerprints(recognizer) == [SHIPPED.fingerprint] * 6

    assert len(edgeid("models", "use", folder, "--force", "--json").rows[0]["lost"]) == 2
    assert not recognizer.identify(photo(1))
    edgeid("models", "use", "palm")
    assert recognizer.identify(photo(1)).person == "first"


def test_a_model_with_no_calibration_cannot_be_used(recognizer, edgeid, other_model):
    refused = edgeid("models", "use", other_model("raw", calibration=None), "--force")
    assert "no score calibration" in refused.stderr


def test_a_recalibrated_copy_takes_effect_in_a_running_recognizer(
    recognizer, edgeid, other_model, photo
):
    assert recognizer.identify(photo(1))
    same = SHIPPED.manifest.preprocessing
    edgeid(
        "models",
        "use",
        other_model("strict", calibration=UNREACHABLE, preprocessing=same),
        "--force",
    )
    assert active(edgeid)["fingerprint"] == SHIPPED.fingerprint
    assert not recognizer.identify(photo(1))


def test_a_named_bundle_does_not_follow(recognizer, edgeid, other_model, photo):
    with Recognizer.open(model=SHIPPED.folder) as fixed:
        assert fixed.identify(photo(1))
        edgeid("models", "use", other_model("new"))
        with pytest.raises(BundleError, match="enrolled with"):
            fixed.identify(photo(1))


def test_one_change_at_a_time(recognizer, home, edgeid, other_model):
    with models.changing_models(Catalogue(home)):
        assert "under way" in edgeid("models", "use", other_model("new")).stderr


@pytest.fixture
def old_home(home, other_model, photo, monkeypatch, tmp_path):
    """Enrolled under a release that shipped another model."""
    (tmp_path / "release").mkdir()
    other_model("old").rename(tmp_path / "release" / "palm")
    with monkeypatch.context() as patch:
        patch.setattr(bundles, "SHIPPED", tmp_path / "release")
        with Recognizer.open(home) as recognizer:
            recognizer.enroll("first", [photo(1, 1), photo(1, 2)])
    shutil.rmtree(tmp_path / "release")
    return home


def test_an_upgrade_moves_to_the_new_model_in_the_background(old_home, photo):
    with Recognizer.open(old_home) as recognizer:
        assert recognizer.pipeline.bundle.fingerprint != SHIPPED.fingerprint
        deadline = time.monotonic() + 120
        while not recognizer.pipeline.bundle.is_shipped and time.monotonic() < deadline:
            assert recognizer.identify(photo(1)).person == "first"
            time.sleep(0.02)
        assert recognizer.pipeline.bundle.is_shipped


def test_an_upgrade_comes_first_if_the_old_model_is_gone(old_home, photo):
    shutil.rmtree(old_home / "models")
    with Recognizer.open(old_home) as recognizer:
        assert recognizer.identify(photo(1)).person == "first"
        assert recognizer.pipeline.bundle.is_shipped


def test_an_upgrade_never_replaces_a_chosen_model(recognizer, home, edgeid, other_model):
    edgeid("models", "use", other_model("mine"))
    subprocess.run([sys.executable, "-m", upgrade.__name__, home], check=True)
    assert active(edgeid)["name"] == "mine"


def test_an_upgrade_that_would_shut_people_out_is_declined_once(
    old_home, edgeid, other_model, monkeypatch, tmp_path
):
    (tmp_path / "next").mkdir()
    other_model("strict", calibration=UNREACHABLE).rename(tmp_path / "next" / "palm")
    monkeypatch.setattr(bundles, "SHIPPED", tmp_path / "next")
    catalogue = Catalogue(old_home)
    upgrade.upgrade(catalogue)
    assert not active(edgeid)["shipped"]
    assert upgrade.newer_model(catalogue.active("palm")) is None
    assert "declined" in edgeid("models", "list").stdout


def test_a_damaged_installed_model_can_be_listed_and_removed(recognizer, home, edgeid, other_model):
    edgeid("models", "add", other_model("new"))
    (home / "models" / "new" / "manifest.json").write_text(json.dumps([]))
    assert active(edgeid)["shipped"]
    assert edgeid("models", "remove", "new").exit_code == 0

"""Whatever is wrong with a file, the answer is a message, and nothing is lost."""

import hashlib
import json
import os
import shutil
import zipfile
from contextlib import closing, suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge_runtime import EdgeIdError, Recognizer
from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import LARGEST_FILE, Bundle
from edge_runtime.operations.backup import back_up, restore
from edge_runtime.pipeline import Pipeline
from edge_runtime.store.archive import Archive
from objects import views, write_video

PASSPHRASE = "a long passphrase"
with_fixtures = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
values = st.sampled_from(
    [
        None,
        True,
        -1,
        0,
        1,
        0.5,
        1e308,
        10**30,
        "",
        "../x",
        "palm",
        "image-set",
        "manifest.json",
        "reference.npz",
        "embed.int8.tflite",
        [],
        {},
        {"a": "b"},
    ]
)


def places(tree):
    for key, value in tree.items():
        yield tree, key
        if isinstance(value, dict):
            yield from places(value)


@pytest.mark.parametrize("modality", ["palm", "gait", "texture", "image-set"])
@settings(with_fixtures, max_examples=100)
@given(data=st.data())
def test_a_changed_manifest_works_or_is_refused(modality, tmp_path, photo, data):
    folder = tmp_path / "bundle"
    if not folder.exists():
        shutil.copytree(Bundle.shipped(modality).folder, folder)
    manifest = json.loads(Bundle.shipped(modality).manifest.to_json())
    table, key = data.draw(st.sampled_from(list(places(manifest))))
    table[key] = data.draw(values)
    if data.draw(st.booleans()):
        del table[key]
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with suppress(EdgeIdError):
        (bundle := Bundle.load(folder)).reference()
        pipeline = Pipeline.load(bundle, Settings())
        pipeline.capture_all(views(1, count=4) if pipeline.sets else [photo(1)])
        assert pipeline.policy.threshold(100) == pipeline.policy.threshold(100)  # not NaN


def test_oversized_files_are_refused_unread(other_model, home, edgeid, tmp_path):
    folder = other_model("large")
    with (folder / "embed.int8.onnx").open("ab") as file:
        file.truncate(100 * LARGEST_FILE)
    assert "at most 500 MB" in edgeid("models", "add", folder).stderr
    with (folder / "manifest.json").open("ab") as file:
        file.truncate(100 * LARGEST_FILE)
    assert "at most 1 MB" in edgeid("models", "add", folder).stderr
    assert "Is it the settings?" in edgeid("run", "--config", folder / "manifest.json").stderr
    assert not Catalogue(home).installed()


def test_arrays_that_unpack_to_too_much_are_refused(other_model, monkeypatch):
    folder = other_model("bomb")
    with zipfile.ZipFile(folder / "reference.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("embed.npy", bytes(2_000_000))
    hashes = {"reference.npz": hashlib.sha256((folder / "reference.npz").read_bytes()).hexdigest()}
    monkeypatch.setattr("edge_runtime.inference.bundle.LARGEST_FILE", 1_000_000)
    with pytest.raises(EdgeIdError, match="unpacks to over 1 MB"):
        Bundle.load(folder).with_manifest(sha256=hashes).reference()


def test_a_video_that_is_too_long_is_refused_by_its_header(recognizer, edgeid, tmp_path):
    video = write_video(tmp_path / "long.avi", [views(1, count=1)[0][:16, :16]] * 25_100)
    assert "over 20,000 frames" in edgeid("identify", video).stderr
    assert "over 20,000 frames" in edgeid("enroll", "x", video, "--model", "gait").stderr


@settings(with_fixtures, max_examples=6)
@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_damaged_backup_changes_nothing(recognizer, home, tmp_path, where, is_cut):
    if not (good := tmp_path / "good").exists():
        back_up(home, good, PASSPHRASE)
    content = bytearray(good.read_bytes())
    content[place := int(where * len(content))] ^= 1
    (tmp_path / "bad").write_bytes(content[:place] if is_cut else content)
    with pytest.raises(EdgeIdError, match="damaged"):
        restore(tmp_path / "new", tmp_path / "bad", PASSPHRASE, print)
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM backup",
        "UPDATE backup SET format = 'one'",
        "DROP TABLE files",
        "DROP TABLE people",
        "UPDATE files SET name = '../../' || name",
        "UPDATE files SET name = NULL",
        "UPDATE files SET content = 'text'",
        "DELETE FROM files WHERE name LIKE '%.tflite'",
    ],
)
def test_a_backup_that_edgeid_did_not_write_loses_nothing(
    change, recognizer, home, tmp_path, photo
):
    back_up(home, tmp_path / "backup", PASSPHRASE)
    recognizer.close()
    with closing(Archive(tmp_path / "backup", PASSPHRASE)) as archive:
        archive.execute(change)
    with suppress(EdgeIdError):
        restore(home, tmp_path / "backup", PASSPHRASE, print)
    assert recognizer.identify(photo(1)).person == "first"
    assert [bundle.check_files() for bundle in Catalogue(home).installed().values()] == [None]
    assert {path.name for path in tmp_path.iterdir()} == {"backup", "home"}


@pytest.mark.parametrize("place", [0, 0.1, 0.5, 0.9])
def test_a_damaged_store_says_to_restore_and_is_left_alone(
    place, recognizer, home, edgeid, tmp_path, monkeypatch, photo
):
    monkeypatch.setenv("EDGEID_PASSPHRASE", PASSPHRASE)
    edgeid("backup", tmp_path / "good")
    recognizer.close()
    content = bytearray((home / "store.db").read_bytes())
    start = int(place * len(content))
    content[start : start + 40_000] = bytes(40_000)
    (home / "store.db").write_bytes(content)
    assert "edgeid restore" in edgeid("backup", tmp_path / "good", "--yes").stderr
    assert (home / "store.db").read_bytes() == content
    assert not edgeid("restore", tmp_path / "good", "--yes").exit_code
    with Recognizer.open(home) as restored:
        assert restored.identify(photo(2)).person == "second"


def test_a_lost_key_says_what_to_do(recognizer, home, edgeid, saved, photo):
    recognizer.close()
    before = (home / "store.db").read_bytes()
    (home / "store.key").unlink()
    assert (
        "Put it back, or: edgeid restore" in edgeid("enroll", "x", saved("1.png", photo(3))).stderr
    )
    assert ((home / "store.db").read_bytes(), (home / "store.key").exists()) == (before, False)


@pytest.mark.parametrize("file", ["store.db", "store.key"])
def test_a_file_that_was_emptied_is_damaged_and_restore_mends_it(
    file, recognizer, home, edgeid, tmp_path, monkeypatch
):
    monkeypatch.setenv("EDGEID_PASSPHRASE", PASSPHRASE)
    edgeid("backup", backup := tmp_path / os.fsdecode(b"not UTF-8 \xff"))
    recognizer.close()
    (home / file).write_bytes(b"")
    for command in (("list",), ("add", "third")):
        assert "edgeid restore" in edgeid("people", *command).stderr
    edgeid("restore", backup, "--yes")
    assert len(edgeid("people", "list", "--json").rows) == 2


def test_an_export_does_not_overwrite_the_store(recognizer, home, edgeid):
    assert "own files" in edgeid("people", "export", home / "store.key").stderr
    assert "own files" in edgeid("events", "--csv", home / "store.db").stderr
    assert len(edgeid("people", "list", "--json").rows) == 2


@pytest.mark.parametrize(
    ("name", "images", "options", "cause"),
    [
        (1042, None, {}, "text, not int"),
        ("\u200b", None, {}, "cannot be a name"),
        ("third", [None], {}, "not NoneType"),
        ("third", b"\x89PNG", {}, "not bytes"),
        ("third", None, {"consent": False}, "Enrol nobody without it"),
        ("third", None, {"consent": "M\udcfcller"}, "not UTF-8"),
        ("third", None, {"groups": "staff"}, "no group 'staff'"),
    ],
)
def test_python_s_slips_are_named(recognizer, photo, name, images, options, cause):
    with pytest.raises(EdgeIdError, match=cause):
        recognizer.enroll(name, images or photo(3), **options)
    assert len(recognizer.people()) == 2

import os

import pytest

from edge_runtime import Recognizer

PASSPHRASE = "it's a caf\u00e9"


@pytest.fixture
def backup(recognizer, edgeid, home, other_model, tmp_path, monkeypatch):
    monkeypatch.setenv("EDGEID_PASSPHRASE", PASSPHRASE)
    (home / "config.toml").write_text("[site]\ntime_zone = 'Asia/Tokyo'\n")
    edgeid("models", "use", other_model("mine"))
    edgeid("groups", "add", "staff")
    edgeid("people", "edit", "first", "--group", "staff", "--card", "007")
    assert edgeid("backup", tmp_path / "site.backup").exit_code == 0
    return tmp_path / "site.backup"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_backup_brings_up_a_fresh_device(backup, edgeid, tmp_path, home, photo, monkeypatch):
    assert not any(trace in backup.read_bytes() for trace in (b"second", b"Tokyo", b"TFL3"))
    monkeypatch.setenv("EDGEID_PASSPHRASE", "it's a cafe\u0301")
    fresh = tmp_path / "fresh"
    restored = edgeid("restore", backup, "--home", fresh, typed="y\n")
    assert "was made on 20" in restored.stderr
    assert "removed or suspended since" in restored.stderr
    for listing in (["people", "list"], ["groups", "list"], ["models", "list"]):
        assert edgeid(*listing, "--home", fresh).stdout == edgeid(*listing).stdout
    assert (fresh / "config.toml").read_text() == (home / "config.toml").read_text()
    assert (fresh / "store.key").read_text() != (home / "store.key").read_text()
    with Recognizer.open(fresh) as recognizer:
        assert recognizer.identify(photo(1)).person == "first"
        recognizer.enroll("third", photo(3))
        assert recognizer.identify(photo(3, 1)).person == "third"


def test_it_replaces_a_store_only_when_nothing_has_it_open(backup, recognizer, edgeid, photo):
    recognizer.remove("first")
    assert "in use" in edgeid("restore", backup, "--yes").stderr
    assert not recognizer.identify(photo(1))
    recognizer.close()
    assert edgeid("restore", backup, "--yes").exit_code == 0
    assert recognizer.identify(photo(1)).person == "first"


def test_it_replaces_a_store_that_is_damaged(backup, recognizer, edgeid, home, photo):
    recognizer.close()
    (home / "store.db").write_bytes(os.urandom(9000))
    assert edgeid("restore", backup, "--yes").exit_code == 0
    assert recognizer.identify(photo(2)).person == "second"


@pytest.mark.parametrize("harm", ["cut", "cut at a page", "empty", "flipped", "passphrase", "no"])
def test_a_bad_restore_changes_nothing(backup, recognizer, edgeid, home, monkeypatch, harm):
    recognizer.close()
    whole, before = backup.read_bytes(), contents(home)
    flipped = whole[:-9000] + bytes([whole[-9000] ^ 1]) + whole[-8999:]
    harmed = {"cut": whole[:-10], "cut at a page": whole[:-4096], "empty": b"", "flipped": flipped}
    backup.write_bytes(harmed.get(harm, whole))
    monkeypatch.setenv("EDGEID_PASSPHRASE", "another one" if harm == "passphrase" else PASSPHRASE)
    for target in (home, home.with_name("fresh")):
        assert edgeid(
            "restore", backup, "--home", target, typed="n\n" if harm == "no" else "y\n"
        ).exit_code
    assert contents(home) == before
    assert not home.with_name("fresh").exists()


def test_nightly_backups_rotate_and_need_their_stick(recognizer, edgeid, home, tmp_path):
    stick = tmp_path / "stick"
    assert edgeid("backup", "--nightly").exit_code == 0
    (home / "config.toml").write_text(f"[backup]\nfolder = '{stick}'\nkeep = 2\n")
    (home / "backup.passphrase").write_text(PASSPHRASE)
    assert "memory stick" in edgeid("backup", "--nightly").stderr
    stick.mkdir()
    (stick / "photo.jpg").touch()
    for _ in range(3):
        edgeid("backup", "--nightly")
    names = sorted(path.name[:12] for path in stick.iterdir())
    assert names == ["edgeid-00002", "edgeid-00003", "photo.jpg"]


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
def test_root_leaves_the_services_files_to_the_service(backup, edgeid, tmp_path, other_model):
    for commands in ([["restore", backup, "--yes"]], [["groups", "add", "staff"]]):
        service = tmp_path / commands[0][0]
        service.mkdir()
        os.chown(service, 987, 987)
        for command in [
            *commands,
            ["models", "use", other_model(f"{service.name}-model")],
            ["clock", "--confirm", "--yes"],
        ]:
            assert edgeid(*command, "--home", service).exit_code == 0
        assert {path.stat().st_uid for path in service.rglob("*")} == {987}

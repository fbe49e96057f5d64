import json
import shlex
import subprocess
import sys

import pytest

from edge_runtime.simulation import camera


def test_identify_answers_each_input_in_order(edgeid, recognizer, photo, saved, tmp_path):
    (tmp_path / "empty.jpg").touch()
    known, stranger = saved("known.png", photo(1)), saved("stranger.png", photo(7))
    paths = [
        known,
        tmp_path / "empty.jpg",
        stranger,
        saved("room.png", camera.empty_frame(0)),
        "gone.png",
    ]
    result = edgeid("identify", *paths, "--json")
    assert [(row["source"], row["outcome"], row["person"], row["hint"]) for row in result.rows] == [
        (str(paths[0]), "match", "first", None),
        (str(paths[1]), "error", None, None),
        (str(paths[2]), "no_match", None, None),
        (str(paths[3]), "retry", None, "no hand"),
        ("gone.png", "error", None, None),
    ]
    assert "empty.jpg: the file is empty" in result.stderr
    assert result.exit_code == 2
    assert edgeid("identify", known).exit_code == 0
    assert edgeid("identify", known, stranger).exit_code == 1


def test_top_lists_the_nearest_without_matching_them(edgeid, recognizer, photo, saved):
    [row] = edgeid("identify", saved("a.png", photo(7)), "--top", 5, "--json").rows
    assert row["person"] is None
    assert {candidate["person"] for candidate in row["candidates"]} == {"first", "second"}
    assert row["candidates"][0]["score"] == row["score"]


def test_explain_draws_each_stage(edgeid, recognizer, photo, saved, tmp_path):
    edgeid("identify", saved("a.png", photo(1)), "--explain", tmp_path / "why")
    stages = [path.stem for path in sorted((tmp_path / "why/1-a").iterdir())]
    assert stages == ["1-frame", "2-locate", "3-crop", "4-enhance", "5-describe", "6-align"]


def test_verify(edgeid, recognizer, photo, saved):
    path = saved("a.png", photo(1))
    assert [edgeid("verify", name, path).exit_code for name in ("first", "second", "third")] == [
        0,
        1,
        2,
    ]
    assert edgeid("verify", "second", path, "--json").rows[0]["person"] is None


@pytest.mark.parametrize(
    "command", ["identify a.png", "verify a a.png", "people list", "run --source simulated"]
)
def test_only_enrolment_creates_a_store(edgeid, home, command, capfd):
    result = edgeid(*command.split())
    assert (result.exit_code, home.exists()) == (2, False)
    assert f"no store in {home}" in result.stderr + capfd.readouterr().err


def test_a_folder_is_enrolled_past_its_bad_entries(edgeid, photo, saved, tmp_path):
    for folder, person, shot in [("a", 1, 1), ("a", 1, 2), ("b", 1, 3), ("в", 2, 1)]:
        saved(f"people/{folder}/{shot}.PNG", photo(person, shot))
    (tmp_path / "people/a/Thumbs.db").touch()
    (tmp_path / "people/в/cut.jpg").touch()
    result = edgeid("enroll", "--from", tmp_path / "people")
    assert result.exit_code == 2
    assert "already enrolled as a" in result.stderr
    assert "cut.jpg" in result.stderr
    assert [row["name"] for row in edgeid("people", "list", "--json").rows] == ["a", "в"]


def test_live_enrolment(edgeid, photo, saved):
    assert edgeid("enroll", "first", "--source", "simulated").exit_code == 0
    assert edgeid("verify", "first", saved("a.png", photo(1))).exit_code == 0


def test_people_are_shown_renamed_and_removed(edgeid, recognizer, photo):
    assert "right palm (3 samples)" in edgeid("people", "show", "First").stdout
    assert edgeid("people", "edit", "first", "--name", "second").exit_code == 2
    assert edgeid("people", "edit", "first", "--name", "renamed").exit_code == 0
    assert recognizer.identify(photo(1)).person == "renamed"
    edgeid("people", "remove", "renamed", typed="n\n")
    assert edgeid("people", "remove", "renamed", "nobody", "--yes").exit_code == 2
    assert "renamed" in edgeid("people", "list").stdout
    edgeid("people", "remove", "renamed", typed="y\n")
    assert "renamed" not in edgeid("people", "list").stdout


def test_run_over_a_folder(edgeid, recognizer, photo, saved, tmp_path, capfd):
    frames = [photo(1), photo(1, 4), camera.empty_frame(0), photo(1), photo(7), photo(2)]
    for number, frame in enumerate(frames):
        saved(f"frames/{number}.png", frame)
    assert edgeid("run", "--source", tmp_path / "frames", "--json").exit_code == 0
    rows = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    assert [row["person"] for row in rows] == ["first", "first", None, "second"]


def test_the_demo_and_every_command_that_it_suggests(edgeid, home, tmp_path):
    demo = edgeid("demo", "--out", tmp_path / "a demo")
    assert (demo.exit_code, home.exists()) == (0, False)
    assert "synthetic" in demo.stdout.splitlines()[0]
    assert len(list((tmp_path / "a demo/stages").glob("*.png"))) == 6
    suggested = demo.stdout.split("try:")[1].strip().splitlines()
    assert [edgeid(*shlex.split(line)[1:]).exit_code for line in suggested] == [0, 1, 0, 0]


def test_bench_runs_the_real_pipeline(edgeid):
    [row] = edgeid("bench", "--people", 12, "--json").rows
    assert row["matched"] == 1
    assert {"locate", "describe", "shortlist", "align"} <= row["stages"].keys()


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "edge_runtime", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "identify" in result.stdout
    assert "numpy" not in result.stderr


@pytest.mark.parametrize("command", ["train", "export"])
def test_without_the_extra_a_command_says_how_to_install_it(edgeid, monkeypatch, command):
    monkeypatch.setattr("edge_export.cli.shared.NEEDED", ["not_installed"])
    assert 'pip install ".[export]"' in edgeid(command).stderr
    assert edgeid(command, "--help").exit_code == 0


def test_a_rig_is_explained_before_anyone_is_enrolled(edgeid, saved, photo, tmp_path, home):
    done = edgeid("identify", saved("1.png", photo(1)), "--explain", tmp_path / "pictures")
    assert (done.exit_code, "nobody can match" in done.stderr, home.exists()) == (1, True, False)
    assert any(tmp_path.glob("pictures/*/*locate*"))

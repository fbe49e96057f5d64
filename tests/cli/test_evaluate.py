import csv
import shutil

import pytest

from edge_runtime.inference.bundle import Bundle
from edge_runtime.simulation import camera

NAMES = ["=1+1", "<img src=x>", "c", "d"]


@pytest.fixture
def folder(saved, tmp_path):
    for person, name in enumerate(NAMES):
        hand = camera.hand_of(person)
        for shot, file in enumerate(["1_1.png", "1_2.PNG", "2_1.png", "2_2.png"]):
            saved(f"set/{name}/{file}", camera.close_up(hand, 10 * person + shot))
    return tmp_path / "set"


def counts(row):
    return {
        key: [(rate["count"], rate["total"]) for rate in figure["counts"].values()]
        for key, figure in row.items()
    }


def test_figures_count_every_image(edgeid, folder):
    (folder / "c/2_3.png").touch()
    result = edgeid(
        "evaluate", folder, "--cropped", "--enroll", "1_*.png", "--probe", "2_*", "--json"
    )
    assert counts(result.rows[0]) == {
        "fta": [(1, 17)],
        "eer": [(0, 16), (0, 48)],
        "rank_1": [(8, 8)],
        "fnir": [(1, 9)],
        "fpir": [(0, 9)],
        "wrong_person": [(0, 9)],
    }
    assert "2_3.png" in result.stderr


def test_an_image_is_never_compared_with_itself(edgeid, folder):
    (folder / "c/1_1.png").rename(folder / "d/mislabelled.png")
    [row] = edgeid("evaluate", folder, "--cropped", "--enroll", "*", "--probe", "*", "--json").rows
    assert sum(total for _, total in counts(row)["eer"]) == 16 * 15
    assert counts(row)["fnir"] == [(1, 16)]


def test_scores_are_the_door_s_and_names_stay_text(edgeid, folder, tmp_path):
    edgeid(
        "evaluate",
        folder,
        "--cropped",
        "--scores",
        tmp_path / "s.csv",
        "--report",
        tmp_path / "r.html",
    )
    with (tmp_path / "s.csv").open() as file:
        scores = {
            (row["probe"], row["reference"]): float(row["score"]) for row in csv.DictReader(file)
        }
    assert len(scores) == 64
    assert ("./=1+1/2_1.png", "c/1_1.png") in scores

    edgeid("enroll", "c", folder / "c/1_1.png", "--cropped")
    for probe in ("c/2_1.png", "d/2_1.png"):
        [row] = edgeid("identify", folder / probe, "--cropped", "--json").rows
        assert row["score"] == pytest.approx(scores[probe, "c/1_1.png"], abs=1e-3)

    page = (tmp_path / "r.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert page.count("<img") == page.count('src="data:image/jpeg;base64,/9j/') == 24
    assert "://" not in page


@pytest.mark.parametrize("enhancement", ["clahe", "retinex"])
def test_other_enhancements_can_be_tried(edgeid, folder, enhancement):
    [row] = edgeid("evaluate", folder, "--cropped", "--enhance", enhancement, "--json").rows
    assert row["rank_1"]["value"] == 1
    assert "fpir" not in row


@pytest.mark.parametrize(
    ("arguments", "cause"), [([], "--cropped"), (["--probe", "9_*"], "no probes")]
)
def test_a_useless_run_names_its_cause(edgeid, folder, arguments, cause):
    result = edgeid("evaluate", folder, *arguments)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_calibration_needs_many_people_and_never_loosens(edgeid, folder, saved, tmp_path):
    shipped = Bundle.shipped("palm")
    copy = shutil.copytree(shipped.folder, tmp_path / "copy")
    command = ["evaluate", folder, "--cropped", "--calibrate", "--model"]
    assert "copy" in edgeid(*command, "palm").stderr
    assert "40 identities" in edgeid(*command, copy).stderr
    for person in range(10, 60):
        hand = camera.hand_of(person)
        for shot in range(4):
            saved(f"set/{person}/{shot}.png", camera.close_up(hand, 10 * person + shot))
    assert edgeid(*command, copy).exit_code == 0
    before, after = shipped.manifest.calibration, Bundle.load(copy).manifest.calibration
    assert "set (54 identities" in after.source
    assert all(after.threshold(rate) >= before.threshold(rate) for rate in (1e-3, 1e-9))

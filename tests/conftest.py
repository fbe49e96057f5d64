import functools
import json
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings
from PIL import Image

from door_site import Site
from edge_runtime import Recognizer
from edge_runtime.cli.main import main
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import camera

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@functools.cache
def _photo(person, shot=0, *, is_right=True):
    frame = camera.photograph(camera.hand_of(person, is_right=is_right), 100 * person + shot)
    frame.flags.writeable = False
    return frame


@pytest.fixture(scope="session")
def photo():
    """photo(person, shot): a synthetic frame of that person's right hand."""
    return _photo


@pytest.fixture
def saved(tmp_path):
    """saved(name, pixels): the path of a new image file."""

    def save(name, pixels):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, compress_level=1)
        return path

    return save


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGEID_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def pipeline():
    return Pipeline.load(Bundle.shipped("palm"), Settings())


@pytest.fixture(scope="session")
def crop_pipeline():
    return Pipeline.load(Bundle.shipped("palm"), Settings(), cropped=True)


@pytest.fixture
def recognizer(home):
    """With person 1 enrolled as "first" and person 2 as "second"."""
    with Recognizer.open(home) as recognizer:
        for person, name in ((1, "first"), (2, "second")):
            recognizer.enroll(name, [_photo(person, shot) for shot in (1, 2, 3)])
        yield recognizer


@pytest.fixture
def edgeid():
    """edgeid(*arguments): run the command. The result's `rows` are its JSON lines."""

    def run(*arguments, typed=None):
        result = CliRunner().invoke(main, list(map(str, arguments)), typed, catch_exceptions=False)
        if "--json" in arguments:
            result.rows = [json.loads(line) for line in result.stdout.splitlines()]
        return result

    return run


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("EDGEID_DATA"):
        pytest.skip("set EDGEID_DATA to the folder of real data sets (see docs/accuracy.md)")
    return Path(os.environ["EDGEID_DATA"]).resolve()


@pytest.fixture
def other_model(tmp_path):
    """other_model(name, **manifest): a copy of the shipped bundle, with another fingerprint."""

    def copy(name, **changes):
        folder = shutil.copytree(Bundle.shipped("palm").folder, tmp_path / name)
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["preprocessing"]["edition"] = name
        (folder / "manifest.json").write_text(json.dumps(manifest | changes))
        return folder

    return copy


@pytest.fixture
def site(home, tmp_path):
    """A door with a fake camera and simulated pins. Its terminal is yet to be started."""
    with Site(home, tmp_path / "hardware") as site:
        yield site


@pytest.fixture
def played(edgeid, capfd):
    """played(recording, *options): what `edgeid run` answers, from a process of its own."""

    def play(recording, *options):
        edgeid("run", "--source", recording, "--json", *options)
        return [json.loads(line) for line in capfd.readouterr().out.splitlines()]

    return play

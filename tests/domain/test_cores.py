import os
import signal
import sys
from subprocess import PIPE

import psutil
import pytest

from edge_runtime import EdgeIdError
from edge_runtime.domain import cores


@pytest.fixture
def always_in_workers(monkeypatch):
    monkeypatch.setattr(cores, "TRIAL_SECONDS", 0)
    monkeypatch.setattr(cores, "WORTH_WORKERS", 0)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})


def test_the_order_is_kept(always_in_workers):
    assert list(cores.across_cores(abs, range(0, -500, -1))) == list(range(500))


def test_batches_come_to_the_same_in_workers(request, edgeid, saved, photo, tmp_path):
    for person in range(4):
        for shot in range(2):
            saved(f"people/{person}/{shot}.png", photo(person, shot) * (person != 2))

    def run(home):
        enrolled = edgeid("enroll", "--from", tmp_path / "people", "--home", tmp_path / home)
        evaluated = edgeid("evaluate", tmp_path / "people", "--scores", "-")
        return enrolled.stdout, enrolled.exit_code, evaluated.stdout

    alone = run("first")
    request.getfixturevalue("always_in_workers")
    assert run("second") == alone
    assert (alone[0].count("Enrolled"), alone[1]) == (3, 2)


def test_a_palm_that_comes_twice_in_a_batch_is_enrolled_once(
    always_in_workers, edgeid, saved, photo, tmp_path
):
    for name, person in zip("abcde", (1, 2, 3, 3, 1), strict=True):
        saved(f"people/{name}/0.png", photo(person, ord(name)))
    rows = edgeid("enroll", "--from", tmp_path / "people", "--json").rows
    assert ["error" in row for row in rows] == [False, False, False, True, True]
    assert "already enrolled as c" in rows[3]["error"]


def test_a_change_of_model_is_rebuilt_and_rehearsed_in_workers(
    always_in_workers, recognizer, edgeid, other_model, photo
):
    [change] = edgeid("models", "use", other_model("other"), "--json").rows
    assert (change["rebuilt"], change["lost"]) == (6, [])
    assert recognizer.identify(photo(2)).person == "second"
    assert recognizer.pipeline.bundle.fingerprint == change["fingerprint"]


def test_a_worker_that_dies_is_reported(always_in_workers):
    with pytest.raises(EdgeIdError, match="was killed"):
        list(cores.across_cores(signal.raise_signal, [signal.SIGWINCH, signal.SIGKILL]))


def test_workers_end_with_a_parent_that_is_killed():
    script = """
import os, time
from edge_runtime.domain import cores
os.sched_getaffinity = lambda _: {0, 1}
for _ in cores.across_cores(time.sleep, [0.25, 0, *[600] * 99]):
    print(flush=True)
"""
    with psutil.Popen([sys.executable, "-c", script], stdout=PIPE, stderr=PIPE) as parent:
        parent.stdout.read(2)
        assert len(parent.children()) >= 2
        parent.kill()
        parent.communicate(timeout=30)  # the pipes close when the last worker has gone

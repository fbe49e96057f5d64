import os

import pytest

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

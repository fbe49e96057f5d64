"""Decrypt every page of the store's files, as someone with the key could, and look for remains."""

import random
import re
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from edge_runtime.domain.disk import scratch_in
from edge_runtime.domain.modality import Capture, Sample, Template
from edge_runtime.operations.people import erase
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.schema import REWRITTEN
from edge_runtime.store.templates import Templates

PAGE, RESERVED, SALT = 4096, 80, 16
LOG_HEADER, FRAME_HEADER = 32, 24


def plaintext(home):
    key = algorithms.AES(bytes.fromhex((home / "store.key").read_text()))
    main, log = (home / "store.db").read_bytes(), (home / "store.db-wal").read_bytes()
    pages = [main[at : at + PAGE] for at in range(0, len(main), PAGE)]
    pages += [
        log[at : at + PAGE]
        for at in range(LOG_HEADER + FRAME_HEADER, len(log), PAGE + FRAME_HEADER)
    ]
    return b"".join(
        Cipher(key, modes.CBC(page[-RESERVED:][:16])).decryptor().update(page[:-RESERVED])
        for page in pages
    )


def test_nothing_of_a_removed_person_is_left(recognizer, home):
    database = recognizer.registry().database
    [(key, sample)] = database.execute(
        """SELECT key, arrays FROM templates JOIN samples ON sample_id = samples.id
           JOIN people ON person_id = people.id WHERE name = 'second' LIMIT 1"""
    )
    traces = [b"second", key[:32], sample[20_000:20_032]]
    assert all(trace in plaintext(home) for trace in traces)
    recognizer.remove("second")
    assert not any(trace in plaintext(home) for trace in traces)
    assert b"first" in plaintext(home)


@pytest.mark.parametrize("longest", [40, 900])
def test_nor_after_pages_have_been_split_and_merged(home, longest):
    """SQLite can leave stale copies of the rows that it moves, which secure_delete never sees."""
    rng = random.Random(0)
    with closing(Database(home, create=True)) as database:
        people, templates = People(database), Templates(database, "palm", "model")
        names = [f"<{rng.getrandbits(48):012x}>" + "x" * rng.randrange(60) for _ in range(900)]
        with database.transaction():
            for name in names:
                marks = np.frombuffer(name[:14].encode() * rng.randrange(5, longest), np.int8)
                person_id = people.add(name)
                capture = Capture(Sample({"image": marks}), Template(marks, {"map": marks}))
                templates.add(templates.add_credential(person_id, None), capture)
        rng.shuffle(names)
        for start in range(0, 800, 100):
            erase(people, names[start : start + 100])
            remains = set(re.findall(rb"<[0-9a-f]{12}>", plaintext(home)))
            assert remains == {name[:14].encode() for name in names[start + 100 :]}


def test_every_table_is_rewritten_or_known_not_to_need_it(home):
    padded = {"samples", "details"}
    outliving = {"events", "event_days", "changes", "unscrubbed", "sqlite_sequence"}
    impersonal = {"models", "schedules", "groups", "holidays", "lockdown"}
    with closing(Database(home, create=True)) as database:
        tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
    assert {name for (name,) in tables} == {*REWRITTEN, *padded, *outliving, *impersonal}


def test_an_erasure_that_was_cut_short_is_finished_at_the_next_opening(
    recognizer, home, monkeypatch
):
    with monkeypatch.context() as killed:
        killed.setattr(Database, "scrub", lambda *_: None)
        recognizer.remove("second")
    assert b"second" in plaintext(home)
    with closing(Database(home, create=False)) as database:
        assert database.execute("SELECT * FROM unscrubbed") == []
    assert b"second" not in plaintext(home)


def test_a_batch_of_replacements_is_scrubbed_at_its_end(
    recognizer, home, edgeid, saved, photo, tmp_path, monkeypatch
):
    keys = recognizer.registry().database.execute("SELECT key FROM templates")
    for person, name in ((1, "first"), (2, "second")):
        saved(f"people/{name}/0.png", photo(person, 9))
    pending, scrub = [], Database.scrub

    def counted(database, patience):
        pending.append(len(database.execute("SELECT * FROM unscrubbed")))
        scrub(database, patience)

    monkeypatch.setattr(Database, "scrub", counted)
    assert edgeid("enroll", "--from", tmp_path / "people", "--replace").exit_code == 0
    assert list(filter(None, pending)) == [2]
    assert not any(key[:32] in plaintext(home) for (key,) in keys)


def test_a_copy_that_a_killed_restore_left_goes_too(recognizer, home):
    leave_a_copy = f"""
import os, pathlib, shutil
from edge_runtime.domain.disk import drafting
with drafting(store := pathlib.Path({str(home)!r}, "store.db")) as draft:
    shutil.copy(store, draft)
    os._exit(0)
"""
    with scratch_in(home) as in_use:
        (in_use / "draft").touch()
        subprocess.run([sys.executable, "-c", leave_a_copy], check=True)
        assert len([*home.rglob("store.db")]) == 2
        recognizer.remove("second")
        assert ([*home.rglob("store.db")], in_use.exists()) == ([home / "store.db"], True)

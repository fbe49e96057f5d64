import stat
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from edge_runtime.domain.errors import StoreError
from edge_runtime.store import database as module
from edge_runtime.store.database import Database
from edge_runtime.store.packing import pack, unpack
from edge_runtime.store.people import People


@pytest.fixture
def stored(home):
    with closing(Database(home, create=True)) as database:
        People(database).add("a readable name")
    return home


def test_files_are_private_and_encrypted(recognizer, home):
    assert stat.S_IMODE(home.stat().st_mode) == 0o700
    assert stat.S_IMODE((home / "models").stat().st_mode) == 0o700
    files = [path for path in home.iterdir() if path.name != "models"]
    assert len(files) == 4
    for path in files:
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert b"second" not in path.read_bytes()


def test_opening_creates_nothing(home):
    with pytest.raises(StoreError, match="no store"):
        Database(home, create=False)
    assert not home.exists()


@pytest.mark.parametrize(
    ("key", "cause"), [(None, "missing"), ("", "damaged"), ("ab" * 32, "is not its key")]
)
def test_a_bad_key_changes_nothing(stored, key, cause):
    before = (stored / "store.db").read_bytes()
    (stored / "store.key").unlink()
    if key is not None:
        (stored / "store.key").write_text(key)
    with pytest.raises(StoreError, match=cause):
        Database(stored, create=True)
    assert (stored / "store.db").read_bytes() == before
    assert (stored / "store.key").exists() == (key is not None)


def test_a_store_is_migrated_and_an_older_program_then_refuses_it(stored, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(module, "MIGRATIONS", [*module.MIGRATIONS, ["ALTER TABLE people ADD extra"]])
        with closing(Database(stored, create=False)) as database:
            assert database.execute("SELECT name, extra FROM people") == [("a readable name", None)]
    with pytest.raises(StoreError, match="newer"):
        Database(stored, create=False)


def test_a_failed_migration_is_undone(stored, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(
            module, "MIGRATIONS", [*module.MIGRATIONS, ["DELETE FROM people", "NONSENSE"]]
        )
        with pytest.raises(StoreError):
            Database(stored, create=False)
    with closing(Database(stored, create=False)) as database:
        assert len(People(database).all()) == 1


def test_a_full_disk_loses_nothing(recognizer, photo):
    recognizer.registry().database.execute("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="Free some space"):
        recognizer.enroll("third", photo(3))
    assert [person.name for person in recognizer.people()] == ["first", "second"]
    assert recognizer.identify(photo(1)).person == "first"


@given(
    st.dictionaries(
        st.text(),
        arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0)),
        max_size=3,
    )
)
def test_packing_keeps_arrays(named):
    unpacked = unpack(pack(named))
    assert unpacked.keys() == named.keys()
    for name, array in named.items():
        np.testing.assert_array_equal(unpacked[name], array, strict=True)

"""Stores as earlier formats wrote them. Each holds synthetic person 1, as "first"."""

import shutil
from pathlib import Path

import pytest

from edge_runtime import Recognizer


@pytest.mark.parametrize("store", sorted(Path(__file__).parent.glob("format-*.db")), ids=str)
def test_an_earlier_store_opens_whole(store, home, photo, edgeid):
    home.mkdir()
    shutil.copy(store, home / "store.db")
    (home / "store.key").write_text("1" * 64)
    with Recognizer.open(home) as recognizer:
        assert recognizer.identify(photo(1)).person == "first"
        assert not recognizer.registry().active.is_chosen
        recognizer.enroll("second", photo(2, 1))
        assert recognizer.identify(photo(2)).person == "second"
    assert [row["active"] for row in edgeid("models", "list", "--json").rows] == [True]

"""Stores as earlier formats wrote them. Each holds synthetic person 1, as "first".

Never replace one of these files: every later version must open them.
"""

import shutil
from pathlib import Path

import pytest

from edge_runtime import Recognizer
from edge_runtime.access.secrets import is_pin
from edge_runtime.domain.config import load_settings
from edge_runtime.operations.accounts import admin_with
from edge_runtime.simulation import walker
from edge_runtime.store.accounts import Accounts
from edge_runtime.store.mirror import Mirror

FOLDER = Path(__file__).parent


@pytest.mark.parametrize("store", sorted(FOLDER.glob("format-*.db")), ids=str)
def test_an_earlier_store_opens_whole(store, home, photo, edgeid):
    home.mkdir()
    shutil.copy(store, home / "store.db")
    (home / "store.key").write_text("1" * 64)
    with Recognizer.open(home) as recognizer:
        assert recognizer.identify(photo(1)).person == "first"
        assert not recognizer.registry().active.is_chosen
        recognizer.enroll("second", photo(2, 1))
        assert recognizer.identify(photo(2)).person == "second"
    assert all(row["active"] for row in edgeid("models", "list", "--json").rows)


@pytest.mark.parametrize("way", ["store", "backup"])
@pytest.mark.parametrize(("version", "passphrase"), [(3, "format three"), (4, "format four")])
def test_a_full_store_opens_whole(way, version, passphrase, home, photo, edgeid, monkeypatch):
    if way == "store":
        home.mkdir()
        shutil.copy(FOLDER / f"format-{version}.db", home / "store.db")
        (home / "store.key").write_text("1" * 64)
    else:
        monkeypatch.setenv("EDGEID_PASSPHRASE", passphrase)
        edgeid("restore", FOLDER / f"format-{version}.backup", "--yes")
        assert load_settings(home).site.time_zone == "Asia/Tokyo"
    with Recognizer.open(home) as palms, Recognizer.open(home, model="gait") as walks:
        [first], store = palms.people(), palms.registry()
        assert (
            palms.identify(photo(1)).person
            == palms.identify(photo(1, is_right=False)).person
            == "first"
        )
        assert walks.identify([255 * one for one in walker.silhouettes(1, 26)]).person == "first"
        assert not palms.identify(photo(2))
        assert (first.card, first.valid_until, first.consent) == ("007", "2030-01-31", "on paper")
        assert [one.side for one in first.credentials if one.duress] == ["left"]
        assert is_pin("2468", store.people.pin_of(first.id))
        assert admin_with(Accounts(store.database), "manager", "a fine password")
        assert len(Mirror(store.database).tombstones()) == 1
    assert edgeid("groups", "list", "--json").rows == [
        {
            "name": "staff",
            "schedule": "days",
            "second_factor": True,
            "members": 1,
            "doors": ["front"],
        }
    ]
    assert "Mon-Fri 06:00-18:00" in edgeid("schedules", "list").stdout
    assert "2027-12-25" in edgeid("holidays", "list").stdout
    assert [row["role"] for row in edgeid("site", "list", "--json").rows] == ["primary", "invited"]
    assert [row["kind"] for row in edgeid("events", "--json").rows][:3] == ["enrolled"] * 2 + [
        "removed"
    ]

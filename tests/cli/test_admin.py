import csv
import json
import subprocess
import sys
import time

import numpy as np
import pytest

from door_site import LAMP, SHAPE, hand
from edge_runtime.domain.clock import Clock
from edge_runtime.domain.config import load_settings
from edge_runtime.simulation import rig


def test_groups_and_schedules(edgeid):
    assert edgeid("schedules", "add", "Nights", "mon-fri 22:00-06:00").exit_code == 0
    assert "exists" in edgeid("schedules", "add", "NIGHTS", "sat 10:00-12:00").stderr
    edgeid("groups", "add", "Night shift", "--schedule", "nights", "--second-factor")
    edgeid("people", "add", "Bench 1", "--group", "night SHIFT", "--pin", typed="0042\n0042\n")
    assert edgeid("groups", "list", "--json").rows == [
        {
            "name": "Night shift",
            "schedule": "Nights",
            "second_factor": True,
            "members": 1,
            "doors": [],
        }
    ]
    assert "Night shift" in edgeid("schedules", "remove", "nights").stderr
    edgeid("groups", "edit", "night shift", "--always")
    assert edgeid("schedules", "remove", "nights").exit_code == 0
    [person] = edgeid("people", "edit", "bench 1", "--leave", "night shift", "--json").rows
    assert (person["groups"], person["has_pin"]) == ([], True)


def test_holidays(edgeid):
    edgeid("holidays", "add", "24 Dec 2027", "2027-12-26", "--name", "Winter")
    edgeid("holidays", "remove", "25.12.2027")
    days = [row["date"] for row in edgeid("holidays", "list", "--json").rows]
    assert days == ["2027-12-24", "2027-12-26"]
    assert "could be" in edgeid("holidays", "add", "03/04/2027").stderr


def test_a_schedule_and_the_clock_at_a_door(site, edgeid, saved, capfd):
    def reason():
        edgeid("run", "--source", saved("1.png", hand(1)), "--json")
        return json.loads(capfd.readouterr().out)["reason"]

    site.enrol("member", 1)
    edgeid("schedules", "add", "all week", "daily 00:00-24:00")
    edgeid("groups", "edit", "staff", "--schedule", "all week")
    if not Clock(site.home).trusted_by():
        assert "clock cannot be trusted" in reason()
    assert (
        "operator" in edgeid("clock", "--confirm", typed="y\n").stdout
        or Clock(site.home).trusted_by()
    )
    assert reason() == "palm"
    today = time.time()
    edgeid(
        "holidays",
        "add",
        *(time.strftime("%F", time.gmtime(today + days * 86400)) for days in (-1, 1)),
    )
    assert reason() == "holiday"


def test_setting_the_clock(site, edgeid, monkeypatch):
    settings = []
    monkeypatch.setattr(time, "clock_settime", lambda _, seconds: settings.append(seconds))
    monkeypatch.setattr("shutil.which", lambda _: None)
    edgeid("groups", "add", "staff")
    assert "days on" in edgeid("clock", "--set", "2099-01-01 01:00", typed="n\n").stderr
    edgeid("clock", "--set", "2099-01-01 01:00", "--yes")
    assert settings == [4070908800]  # midnight in UTC
    assert site.events()[-1][0] == "clock set"


def test_events_filter_export_and_forget(edgeid, tmp_path, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "admin")
    [person] = edgeid("people", "add", "=cmd|' /c calc'!A1", "--card", "918273", "--json").rows
    edgeid("people", "add", "Bench 2")
    edgeid("events", "--kind", "added", "--since", "1h", "--csv", tmp_path / "log.csv")
    rows = list(csv.DictReader((tmp_path / "log.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["person"], row["author"]) for row in rows] == [
        ("'" + person["name"], "admin"),
        ("Bench 2", "admin"),
    ]
    assert not edgeid("events", "--until", "2020-01-01", "--json").rows
    assert edgeid("events", "--last", 1, "--json").rows[0]["person"] == "Bench 2"

    edgeid("people", "remove", person["id"], "--yes")
    theirs = edgeid("events", "--person", person["id"][:8], "--json")
    assert [row["kind"] for row in theirs.rows] == ["added", "removed"]
    assert not any(trace in theirs.stdout for trace in ("calc", "918273"))


def test_events_follow(edgeid):
    edgeid("groups", "add", "first")
    command = [sys.executable, "-m", "edge_runtime", "events", "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as following:
        try:
            assert "group first" in following.stdout.readline()
            edgeid("groups", "add", "second")
            assert "group second" in following.stdout.readline()
        finally:
            following.kill()


def test_setup(site, edgeid, tmp_path, monkeypatch):
    monkeypatch.setattr("edge_runtime.cli.setup.TEST_SECONDS", 0)
    path = site.home / "config.toml"
    path.write_text(f"# ours\n[door]\nsimulated_pins = '{site.folder}'\n")
    answers = [
        *("picamera", "12"),
        *("17", "", "17", "high", "y", "y", "y"),  # no polarity is assumed
        *("17", "5", *[""] * 7, ""),  # a pin cannot serve twice
        *("Mars/Olympus", "Europe/Paris"),
        *(str(tmp_path), "short", "short", "long enough", "long enough"),
        *("y", "manager", "a fine password", "a fine password"),
    ]
    assert edgeid("setup", typed="\n".join(answers[:9]) + "\n").exit_code == 1
    assert "camera" not in path.read_text()
    result = edgeid("setup", typed="\n".join(answers) + "\n")
    assert result.exit_code == 0, result.stderr
    settings = load_settings(site.home)
    assert (settings.door.pins, settings.site.time_zone) == (
        {"relay": 17, "exit": 5},
        "Europe/Paris",
    )
    assert (path.read_text()[:6], site.pulses(), site.is_unlocked()) == ("# ours", 2, False)
    assert settings.console.url.startswith("https://")
    assert "fingerprint" in result.stdout
    assert edgeid("admins", "list", "--json").rows[0]["name"] == "manager"
    assert edgeid("backup", "--nightly").exit_code == 0
    assert edgeid("groups", "list", "--json").rows[0]["name"] == "staff"


def findings(edgeid, *checks):
    return {row["check"]: row for row in edgeid("doctor", *checks, "--json").rows}


def test_the_doctor_at_a_running_door(site, edgeid):
    site.enrol("member", 1)
    site.configure(camera={"lamp_pin": LAMP})
    site.start()
    site.wait_frames(2)
    assert [check for check, row in findings(edgeid).items() if row["state"] == "fault"] == []
    site.show(np.zeros(SHAPE), glowing=hand(7))
    assert "lamp_active" in findings(edgeid, "lamp")["lamp"]["remedy"]
    assert edgeid("status").exit_code == 0


def test_the_doctor_at_a_neglected_one(site, edgeid, monkeypatch):
    site.enrol("member", 1)
    monkeypatch.setenv("FAKE_HARDWARE", str(site.folder))
    (site.home / "store.key").chmod(0o644)
    site.switch(exit=True)
    found = findings(edgeid)
    assert {check for check in found if found[check]["state"] == "fault"} == {
        "key",
        "service",
        "pins",
    }
    assert (found["camera"]["state"], found["backup"]["state"]) == ("ok", "note")
    assert not site.pulses()

    site.configure(door={"relay_pn": 1})
    assert [row["state"] for row in findings(edgeid, "settings", "pins").values()] == [
        "fault",
        "skipped",
    ]


@pytest.mark.parametrize(("specks", "state"), [(0, "ok"), (400, "fault")])
def test_the_doctor_sees_a_dirty_window(edgeid, saved, specks, state):
    marks = 1 - rig.specks(np.random.default_rng(1), SHAPE, specks, 2)
    window = 1 - 0.4 * marks / marks.max() if specks else 1
    for person in (1, 2, 3):
        edgeid(
            "enroll", f"person {person}", saved("1.png", (hand(person) * window).astype(np.uint8))
        )
    assert findings(edgeid, "window")["window"]["state"] == state

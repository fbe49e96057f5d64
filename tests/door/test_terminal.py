"""`edgeid run` as real processes, at a door whose hardware alone is fake."""

import json
import signal
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import psutil
import pytest

from door_site import hand, until
from edge_runtime.store.database import Database

both_polarities = pytest.mark.parametrize("active", ["high", "low"])


def test_members_get_in_and_nobody_else(site, edgeid):
    site.enrol("member", 1)
    site.enrol("visitor", 2, groups=())
    site.enrol("declined", None, card="0012345")
    site.start()
    assert site.present(hand(1)) == ("granted", "member", "palm")
    assert site.present(hand(7)) == ("refused", None, "not recognised")
    assert site.present(hand(2)) == ("refused", "visitor", "in no group")
    until(lambda: not site.is_unlocked())
    assert site.type("0012345") == ("granted", "declined", "card")
    edgeid("people", "edit", "member", "--suspend")
    assert site.present(hand(1)) == ("refused", "member", "suspended")
    assert (site.stop(), site.pulses(), site.is_unlocked()) == (0, 2, False)
    assert all(any(on for _, on in site.history(part)) for part in ("green", "red", "buzzer"))
    assert site.events()[-1][0] == "stopped"


def test_a_second_factor_and_the_duress_palm(site, edgeid, saved):
    site.enrol("member", 1, pin="0420")
    edgeid("enroll", "member", saved("left.png", hand(1, 1, is_right=False)), "--add")
    edgeid("people", "edit", "member", "--duress", "left")
    site.configure(access={"second_factor": True})
    site.start()
    site.show(hand(1, is_right=False))
    until(lambda: site.events("duress"))
    assert not site.pulses()
    assert site.type("0420", pace=0.3) == ("granted", "member", "palm and PIN")
    until(site.pulses)
    assert site.history("alarm")[-1][1]
    assert not any(on for _, on in site.history("red")[3:])
    assert "duress" not in (site.folder / "output").read_text()


def test_the_lights_give_the_hints(site):
    site.enrol("member", 1)
    site.start()
    site.show(np.pad(hand(1)[::4, ::4], ((180, 180), (240, 240)), "edge"))
    until(lambda: len(site.history("amber")) > 4)
    assert until(lambda: site.events("refused")) == [("refused", None, "too far")]
    assert not site.pulses()


def test_the_contact_the_tamper_switch_and_the_fire_alarm(site):
    site.enrol("member", 1)
    site.start()
    for change, kind in [
        ({"contact": False}, "forced"),
        ({"contact": True}, "closed"),
        ({"tamper": False}, "tamper"),
    ]:
        site.switch(**change)
        until(lambda kind=kind: site.events(kind))
    assert (site.pulses(), site.status()["door"]["alarms"]) == (0, ["tamper"])
    site.switch(fire=True)
    until(site.is_unlocked)
    site.switch(fire=False)
    until(lambda: not site.is_unlocked())


@both_polarities
def test_no_pulse_at_start_reload_crash_or_stop(site, active):
    site.enrol("member", 1)
    site.configure(door={"relay_active": active})
    site.switch(exit=True)  # stuck
    site.start()
    site.process.send_signal(signal.SIGHUP)
    until(lambda: len(site.events("started")) == 2)
    site.processes()[1].kill()
    until(lambda: site.events("fault"))
    site.kill()
    site.start()
    assert (site.stop(), site.pulses()) == (0, 0)
    assert len(site.history("relay")) == 3


@both_polarities
def test_lock_makes_safe_what_a_kill_left_unlocked(site, edgeid, active, monkeypatch, tmp_path):
    site.enrol("member", 1)
    site.configure(door={"relay_active": active, "unlock_seconds": 60})
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path))
    site.start()
    edgeid("unlock")
    until(site.is_unlocked)
    recognition = site.processes()[1]
    site.process.kill()
    until(lambda: not recognition.is_running() or recognition.status() == psutil.STATUS_ZOMBIE)
    assert site.is_unlocked()
    (site.home / "config.toml").write_text("broken since")
    assert edgeid("lock").exit_code == 0
    assert not site.is_unlocked()


def test_wrong_settings_are_not_reloaded(site):
    site.enrol("member", 1)
    site.start()
    site.configure(door={"unlock_secs": 1})
    site.process.send_signal(signal.SIGHUP)
    assert "unlock_seconds" in until(lambda: site.events("fault"))[0][2]
    assert site.present(hand(1))[0] == "granted"


def test_a_stalled_recognition_cannot_hold_the_door_and_is_replaced(site):
    site.enrol("member", 1)
    site.start()
    site.show(hand(1))
    until(site.is_unlocked)
    site.processes()[1].suspend()
    site.show()
    until(lambda: not site.is_unlocked())
    site.press_exit()
    site.notices()
    assert "stalled" in until(lambda: site.events("fault"))[0][2]
    assert "WATCHDOG=1" in site.notices()
    assert site.events("unlocked") == [
        ("unlocked", "member", "palm"),
        ("unlocked", None, "exit button"),
    ]
    assert site.present(hand(1))[0] == "granted"


def test_a_grant_that_waited_opens_nothing(site):
    site.enrol("member", 1)
    site.start()
    door = site.processes()[0]
    door.suspend()
    site.present(hand(1))
    time.sleep(1.6)
    door.resume()
    assert "too late" in until(lambda: site.events("fault"))[0][2]
    assert not site.pulses()


@pytest.mark.parametrize("part", ["camera", "model", "store"])
def test_the_exit_button_works_whatever_has_failed(site, edgeid, other_model, part):
    site.enrol("member", 1)
    site.enrol("declined", None, card="77")
    edgeid("models", "use", other_model("mine"))
    files = {
        "model": site.home / "models/mine/locate.int8.tflite",
        "store": site.home / "store.key",
    }
    broken = files.get(part, site.folder / "scene.npz")
    broken.rename(site.folder / "aside")
    if part == "model":
        (site.home / "models/mine/locate.int8.onnx").rename(site.folder / "also aside")
    site.start()
    assert part in site.status()["faults"]
    site.press_exit()
    if part != "store":
        assert site.type("77")[0] == "granted"
    (site.folder / "aside").rename(broken)
    if part == "model":
        (site.folder / "also aside").rename(site.home / "models/mine/locate.int8.onnx")
    until(lambda: not site.status()["faults"])
    assert site.present(hand(1))[0] == "granted"
    assert ("unlocked", None, "exit button") in site.events()


def test_a_camera_that_hangs_for_good_costs_one_restart(site):
    site.enrol("member", 1)
    site.start()
    site.show(fault="stuck")
    assert "stalled" in until(lambda: site.events("fault"))[0][2]
    site.show()
    assert site.present(hand(1))[0] == "granted"


def test_a_frozen_picture_of_a_member_opens_nothing(site):
    site.enrol("member", 1)
    site.start()
    site.show(hand(1), fault="frozen")
    assert "frozen" in until(lambda: site.events("fault"))[0][2]
    site.kill()
    site.start()
    until(lambda: len(site.events("fault")) == 2)
    assert not site.pulses()


def test_a_store_that_is_busy_delays_no_door_and_loses_no_event(site):
    site.enrol("member", 1)
    site.start()
    with closing(Database(site.home, create=False)) as database, database.transaction():
        site.show(hand(1))
        until(site.pulses)
    assert until(lambda: site.events("granted")) == [("granted", "member", "palm")]


def test_enrolling_at_the_door_never_unlocks_it(site, edgeid):
    site.enrol("member", 1)
    site.start()
    for name, person, answer in [("member", 1, "n"), ("new", 3, "y")]:
        command = [sys.executable, "-m", "edge_runtime", "enroll", name, "--group", "staff"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, text=True) as enrolling:
            until(lambda person=person: len(site.events("camera lent")) > person // 3)
            site.show(hand(person, 1))
            enrolling.communicate(answer + "\n")
        assert enrolling.returncode == (answer == "n")
        site.show(hand(person, 2))
        site.wait_frames(45)
        site.show()
        site.wait_frames(45)
    assert (site.pulses(), len(site.history("buzzer")) > 1) == (0, True)
    assert site.present(hand(3)) == ("granted", "new", "palm")
    assert edgeid("people", "show", "new", "--json").rows[0]["consent"]


def test_a_recording_drives_no_real_output(site, edgeid, saved, capfd):
    site.enrol("member", 1)
    del site.settings["door"]["simulated_pins"]
    site.configure()
    assert edgeid("run", "--source", saved("1.png", hand(1)), "--json").exit_code == 0
    assert json.loads(capfd.readouterr().out)["access"] == "granted"
    assert not site.events("unlocked")
    site.configure(camera={"recordings_drive_outputs": True})
    assert "GPIO pins" in edgeid("run", "--source", "simulated").stderr


def test_one_terminal_to_a_home_and_no_connection_out(site, edgeid):
    site.enrol("member", 1)
    site.start()
    assert "running" in edgeid("run").stderr
    assert "stop edgeid" in edgeid("setup").stderr
    site.present(hand(1))
    door, recognition = site.processes()
    [console] = door.net_connections("inet") + recognition.net_connections("inet")
    assert (console.status, console.laddr.ip) == ("LISTEN", "127.0.0.1")
    libraries = " ".join(mapped.path for mapped in door.memory_maps())
    assert not any(name in libraries for name in ("cv2", "numpy", "sqlcipher"))


def test_with_no_door_a_failing_camera_ends_the_run(recognizer, edgeid, capfd):
    assert edgeid("run", "--source", "webcam:/no/such/camera").exit_code == 2
    assert "cannot be opened" in capfd.readouterr().err

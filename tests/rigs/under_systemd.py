"""An installation's life: install, use, crash, upgrade, fail to upgrade, restore, uninstall."""

import os
import pwd
import re
import shutil
import signal
import time
import zipfile
from pathlib import Path
from urllib.request import Request, urlopen

from inside import DOOR, INSTALL, PINS, configure, passed, relay, rows, run, until

HOME = Path("/var/lib/edgeid")
CAMERA = HOME / "camera"


def unit(name):
    return run(f"systemctl show edgeid --value --property {name}").strip()


def in_release(code):
    run(f"/opt/edgeid/current/bin/python -c '{code}'")


def show(image):
    in_release(
        "import numpy; from edge_runtime.simulation.camera import *; "
        f'numpy.savez("/tmp/scene.npz", lit={image}, glowing=0, fault="")'
    )
    run(f"install -o edgeid /tmp/scene.npz {CAMERA}/next && mv {CAMERA}/next {CAMERA}/scene.npz")


def gets_in():
    before = sum(relay())
    show("photograph(hand_of(1), 7, (480, 640))")
    until(lambda: sum(relay()) > before)
    show("empty_frame(0, (480, 640))")


def names():
    return [person["name"] for person in rows("people list")]


run(f"{INSTALL} --wheels /wheels")
assert (unit("ActiveState"), unit("User")) == ("active", "edgeid")
run("systemd-analyze verify --recursive-errors=no /opt/edgeid/current/systemd/*.service")
exposure = re.search(r"edgeid.service: ([\d.]+)", run("systemd-analyze security edgeid"))[1]
assert float(exposure) <= 2.0
run("runuser -u edgeid -- cat /etc/edgeid/store.key", status=1)
passed(f"installed with no network; exposure {exposure}; the key is root's alone")

run("systemctl stop edgeid && cd /tmp && edgeid demo && edgeid groups add staff")
run("edgeid enroll --from /tmp/edgeid-demo/people --group staff")
owner = pwd.getpwnam("edgeid").pw_uid
assert {path.stat().st_uid for path in HOME.rglob("*")} == {owner}
assert "sudo" in run("runuser -u nobody -- edgeid people list", status=2)
run(f"install -d -o edgeid {CAMERA}")
show("empty_frame(0, (480, 640))")
configure(
    DOOR + "unlock_seconds = 30\n", f"PYTHONPATH=/mnt/edgeid/tests/fakes FAKE_HARDWARE={CAMERA}"
)
began = time.monotonic()
run("systemctl start edgeid")
passed(f"sudo left the store to the service, ready in {time.monotonic() - began:.2f} s")

token = run("edgeid tokens add rig --scope status").strip()
request = Request("http://127.0.0.1:8470/metrics", headers={"Authorization": f"Bearer {token}"})
assert b"edgeid_up 1" in urlopen(request, timeout=60).read()
assert run("ps -o ni= -p $(pgrep -f 'edge_runtime[.]web')").strip() == "19"
passed("the console answers inside the sandbox, and gives way to the door")

gets_in()
assert relay() == [False, True]
stalled = int(unit("MainPID"))
os.kill(stalled, signal.SIGSTOP)  # with the door unlocked
began = time.monotonic()
until(lambda: not relay()[-1], 20)
passed(f"the watchdog locked a stalled door after {time.monotonic() - began:.1f} s")
until(lambda: unit("ActiveState") == "active" and int(unit("MainPID")) != stalled)
assert "watchdog" in run("journalctl -u edgeid").lower()

gets_in()
run("systemctl kill --signal KILL edgeid")
until(lambda: not relay()[-1], 20)
until(lambda: unit("NRestarts") == "2" and unit("ActiveState") == "active")
run("systemctl reload edgeid")
until(lambda: rows("events --kind settings-changed"))
run("systemctl restart edgeid")
assert sum(relay()) == 2
assert "synthetic" not in run("journalctl -u edgeid")
passed("kill, reload and restart gave no pulse, and the journal names nobody")

everyone, first = names(), os.readlink("/opt/edgeid/current")
run(f"{INSTALL} --wheels /wheels")
assert os.readlink("/opt/edgeid/current") != first
assert (names(), sum(relay())) == (everyone, 2)
gets_in()
passed("a second run upgraded it")

# A release that migrates the store, ships another model, and then cannot see.
shutil.copytree("/wheels", "/tmp/bad")
[good] = Path("/wheels").glob("edgeid-*.whl")
with zipfile.ZipFile(good) as source, zipfile.ZipFile(f"/tmp/bad/{good.name}", "w") as target:
    for name in source.namelist():
        content = source.read(name)
        if name.endswith("store/schema.py"):
            content += b'MIGRATIONS.append(["UPDATE people SET name = id"])\n'
        elif name.endswith("palm/manifest.json"):
            content = content.replace(b'"stages": 1,', b'"stages": 1, "edition": 2,')
        elif name.endswith("camera/picamera.py"):
            content = content.replace(b"self._camera.start()", b"1 / 0")
        target.writestr(name, content)
before = os.readlink("/opt/edgeid/current"), names(), rows("models list")
assert "back in place" in run(f"{INSTALL} --wheels /tmp/bad", status=1)
assert (os.readlink("/opt/edgeid/current"), names(), rows("models list")) == before
assert not list(HOME.parent.glob("edgeid-*"))
gets_in()
passed("a failed upgrade was rolled back: code, store and model")

Path("/media/stick").mkdir()
with Path("/etc/edgeid/config.toml").open("a") as config:
    config.write('[backup]\nfolder = "/media/stick"\n')
run("umask 77; echo 'a long passphrase' > /etc/edgeid/backup.passphrase")
run("systemctl start edgeid-backup")
assert "in use" in run(
    "EDGEID_PASSPHRASE='a long passphrase' edgeid restore /media/stick/* --yes", 2
)
run(f"{INSTALL} --uninstall")
assert not Path("/opt/edgeid").exists()
run(f"{INSTALL} --wheels /wheels")
assert names() == everyone
passed("uninstalling kept the data")

run(f"{INSTALL} --uninstall && mv {CAMERA} {PINS} /tmp && rm -r {HOME} /etc/edgeid")
run(f"{INSTALL} --wheels /wheels && systemctl stop edgeid && mv /tmp/camera /tmp/pins {HOME}")
run("EDGEID_PASSPHRASE='a long passphrase' edgeid restore /media/stick/* --yes")
run("systemctl start edgeid")
gets_in()
passed("the nightly backup brought up a fresh installation")

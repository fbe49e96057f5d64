"""Helpers for the scripts that run inside a rig's system."""

import json
import subprocess
import time
from pathlib import Path

INSTALL = "/mnt/edgeid/deploy/install.sh"
PINS = Path("/var/lib/edgeid/pins")
DOOR = f"""
[camera]
source = "picamera"
[door]
relay_pin = 17
relay_active = "high"
exit_pin = 5
simulated_pins = "{PINS}"
"""


def run(command, status=0):
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == status, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def rows(command):
    lines = run(f"/usr/local/bin/edgeid {command} --json").splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return outcome


def relay():
    """Each level that the relay's pin was driven to."""
    return [line.endswith("1") for line in (PINS / "17.log").read_text().splitlines()]


def configure(door, environment):
    Path("/etc/edgeid/config.toml").write_text(door)
    overrides = Path("/etc/systemd/system/edgeid.service.d")
    overrides.mkdir(exist_ok=True)
    (overrides / "rig.conf").write_text(f"[Service]\nEnvironment={environment}\n")
    run("systemctl daemon-reload")


def passed(what):
    print("passed:", what)

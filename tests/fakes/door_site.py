"""A door on a bench: the real `edgeid run`, with a fake camera and reader, and simulated pins."""

import functools
import os
import socket
import struct
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import tomlkit

from edge_runtime import Recognizer
from edge_runtime.operations import people, rules
from edge_runtime.service.api import Client
from edge_runtime.simulation import camera
from edge_runtime.store import events
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules

SHAPE = (480, 640)
PINS = {
    "relay": 17,
    "exit": 5,
    "contact": 6,
    "tamper": 13,
    "fire": 19,
    "green": 22,
    "amber": 23,
    "red": 24,
    "buzzer": 25,
    "alarm": 26,
}
LAMP = 12
KEYS = dict(zip("1234567890\n", [*range(2, 12), 28], strict=True))
PATIENCE = 60  # seconds: only a failing test waits this long


@functools.cache
def hand(person, shot=0, *, is_right=True):
    return camera.photograph(camera.hand_of(person, is_right=is_right), 100 * person + shot, SHAPE)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return outcome


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def keystrokes(text, pace, at):
    times = (at - pace * (len(text) - 1 - place) for place in range(len(text)))
    return b"".join(
        struct.pack("llHHi", int(moment), int(moment % 1 * 1e6), 1, KEYS[key], pressed)
        for key, moment in zip(text, times, strict=True)
        for pressed in (1, 0)
    )


class Site:
    def __init__(self, home, folder):
        self.home, self.folder, self.process = home, folder, None
        folder.mkdir()
        home.mkdir(mode=0o700, exist_ok=True)
        self.environment = {"FAKE_HARDWARE": str(folder)}
        self.settings = {
            "site": {"time_zone": "Europe/Berlin"},
            "camera": {"source": "picamera"},
            "door": {f"{role}_pin": pin for role, pin in PINS.items()},
            "console": {"port": free_port()},
            "access": {"reader": str(folder / "reader")},
        }
        self.configure(
            door={"relay_active": "high", "unlock_seconds": 0.3, "simulated_pins": str(folder)}
        )
        os.mkfifo(folder / "reader")
        self._reader = os.open(folder / "reader", os.O_RDWR)
        self._systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._systemd.bind("")
        self._systemd.settimeout(PATIENCE)
        self.switch(contact=True, tamper=True)
        self.show()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        os.close(self._reader)
        self._systemd.close()

    def configure(self, **tables):
        for table, keys in tables.items():
            self.settings[table] = self.settings.get(table, {}) | keys
        (self.home / "config.toml").write_text(tomlkit.dumps(self.settings))

    def enrol(self, name, person, **particulars):
        with closing(Database(self.home, create=True)) as database:
            if not Rules(database).groups():
                rules.add_group(Rules(database), "staff", None, False)
            if person is None:
                people.add(People(database), name, people.Edit())
            else:
                with Recognizer.open(self.home) as recognizer:
                    recognizer.enroll(name, [hand(person, shot) for shot in (1, 2, 3)])
            people.edit(People(database), name, people.Edit(**{"groups": ("staff",)} | particulars))

    def start(self, *arguments, wait=True):
        paths = [str(Path(__file__).parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        environment = (
            os.environ | self.environment | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
        )
        environment["NOTIFY_SOCKET"] = "@" + self._systemd.getsockname()[1:].decode()
        command = [sys.executable, "-m", "edge_runtime", "run", "--home", self.home, *arguments]
        self.notices()
        with (self.folder / "output").open("a") as output:
            self.process = subprocess.Popen(command, env=environment, stdout=output, stderr=output)
        while wait and self._systemd.recv(100) != b"READY=1":
            pass

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        if self.process and self.process.poll() is None:
            for process in self.processes():
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self.process.wait()

    def processes(self):
        """The door's, and then recognition's."""
        door = psutil.Process(self.process.pid)
        return [door, *door.children()]

    def notices(self):
        """What systemd has been told since the last call."""
        told = []
        self._systemd.setblocking(False)
        with suppress(BlockingIOError):
            while True:
                told.append(self._systemd.recv(100).decode())
        self._systemd.settimeout(PATIENCE)
        return told

    def status(self):
        with until(lambda: Client.connect(self.home)) as client:
            return client.ask("status")

    def show(self, lit=None, *, glowing=0, fault=""):
        lit = camera.empty_frame(0, SHAPE) if lit is None else lit
        np.savez(self.folder / "next.npz", lit=lit, glowing=glowing, fault=fault)
        (self.folder / "next.npz").replace(self.folder / "scene.npz")

    def wait_frames(self, count):
        goal = self.status()["frames"] + count
        until(lambda: self.status()["frames"] >= goal)

    def present(self, image):
        """Hold a hand up until it is answered, and take it away. Gives the decision."""
        before = len(self.events("granted", "refused"))
        self.show(image)
        decision = until(lambda: self.events("granted", "refused")[before:])[0]
        self.leave()
        return decision

    def leave(self):
        self.show()
        self.wait_frames(12)

    def type(self, digits, *, pace=0.005):
        """Gives the decision. At the default pace, it is a card."""
        before = len(self.events("granted", "refused"))
        os.write(self._reader, keystrokes(digits + "\n", pace, time.time()))
        return until(lambda: self.events("granted", "refused")[before:])[0]

    def switch(self, **closed):
        for role, is_closed in closed.items():
            (self.folder / "level").write_text("0" if is_closed else "1")
            (self.folder / "level").replace(self.folder / str(PINS[role]))

    def press_exit(self):
        before = self.pulses()
        self.switch(exit=True)
        until(lambda: self.pulses() > before)
        self.switch(exit=False)
        until(lambda: not self.is_unlocked())

    def history(self, role):
        """Each time that the pin was driven, and to which level."""
        path = self.folder / f"{PINS.get(role, LAMP)}.log"
        lines = path.read_text().splitlines() if path.exists() else []
        return [(float(line.split()[0]), line.endswith("1")) for line in lines]

    def pulses(self):
        return sum(self._relay())

    def is_unlocked(self):
        return self._relay()[-1]

    def events(self, *kinds):
        """Each one's kind, person and reason."""
        with closing(Database(self.home, create=False)) as database:
            rows = events.read(database, events.Filter(kinds))
            return [(row.kind, row.person, row.reason) for row in rows]

    def _relay(self):
        is_active_high = self.settings["door"]["relay_active"] == "high"
        return [level == is_active_high for _, level in self.history("relay")]

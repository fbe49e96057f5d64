"""A site on loopback: mosquitto with deploy/'s own configuration, and a process for each door."""

import getpass
import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

from door_site import free_port, until
from edge_runtime.domain.settings import SiteSettings
from edge_runtime.store.database import Database
from edge_runtime.store.mirror import Mirror
from edge_runtime.store.site import Site
from edge_runtime.sync import membership, roll

DEPLOY = Path(__file__).parents[2] / "deploy/mosquitto"
MOSQUITTO = shutil.which("mosquitto", path=os.environ["PATH"] + ":/usr/sbin")
SETTINGS = "[site]\nout_of_touch_minutes = 0.1\n[console]\nenabled = false\n"


class Town:
    """The primary is called front."""

    command = ("site", "sync")

    def __init__(self, folder, **homes):
        self.folder, self.port, self.processes, self._homes = folder, free_port(), {}, homes
        with self.store("front") as database:
            membership.create(database, "front", f"127.0.0.1:{self.port}", folder / "broker")
        shutil.copy(DEPLOY / "edgeid.acl", folder / "broker")
        (folder / "broker/edgeid.conf").write_text(
            (DEPLOY / "edgeid.conf")
            .read_text()
            .replace("/etc/mosquitto/edgeid", str(folder / "broker"))
            .replace("listener 8883", f"listener {self.port} 127.0.0.1")
            + f"user {getpass.getuser()}\n"
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill(*self.processes)

    def home(self, name):
        return self._homes.get(name, self.folder / name)

    @contextmanager
    def store(self, name):
        with closing(Database(self.home(name), create=True)) as database:
            yield database

    def start(self, *names):
        for name in names:
            command = [
                sys.executable,
                "-m",
                "edge_runtime",
                *self.command,
                "--home",
                self.home(name),
            ]
            if name == "broker":
                command = [MOSQUITTO, "-c", self.folder / "broker/edgeid.conf"]
            elif not (config := self.home(name) / "config.toml").exists():
                config.write_text(SETTINGS)
            with (self.folder / f"{name}.log").open("a") as log:
                self.processes[name] = subprocess.Popen(command, stdout=log, stderr=log)

    def kill(self, *names):
        for name in list(names):
            process = self.processes.pop(name)
            process.kill()
            process.wait()

    def invite(self, name):
        with self.store("front") as database:
            (file := self.folder / f"{name}.invitation").write_bytes(
                membership.invite(database, name)
            )
        return file

    def join(self, name):
        file = self.invite(name)
        with self.store(name) as database:
            membership.join(database, file)

    def names(self, name):
        with self.store(name) as database:
            return sorted(one for (one,) in database.execute("SELECT name FROM people"))

    def content(self, name):
        """A digest of all that is meant to be the same everywhere."""
        with self.store(name) as database, database.transaction(write=False):
            mirror, digest = Mirror(database), hashlib.sha256()
            for person_id in sorted(mirror.present()):
                digest.update(repr(mirror.record(person_id)).encode())
            return (
                digest.digest(),
                mirror.rules(),
                database.execute("SELECT count(*) FROM templates"),
            )

    def settle(self, *names):
        until(lambda: all(self.content(name) == self.content("front") for name in names))

    def standings(self):
        with self.store("front") as database:
            return {one.name: one for one in roll.standings(Site(database), SiteSettings())}

    def events(self, name, terminal=None):
        """The UUIDs of a terminal's own events or, at the primary, of another's."""
        with self.store(name) as database:
            rows = database.execute(
                "SELECT uuid FROM events WHERE terminal IS ? ORDER BY id", terminal
            )
            return [uuid for (uuid,) in rows]

"""edgeid setup."""

import os
import time
from collections.abc import Callable
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import tomlkit

from edge_runtime.cli import options
from edge_runtime.cli.output import say
from edge_runtime.cli.stores import database_in, rules_in
from edge_runtime.doctor.hardware import boot_danger
from edge_runtime.domain.author import author
from edge_runtime.domain.config import parse_settings
from edge_runtime.domain.disk import make_private_folder, write_private
from edge_runtime.domain.errors import ConfigError, EdgeIdError, ServiceError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.home import config_file, find_home, holding, passphrase_file
from edge_runtime.domain.people import tidy_name
from edge_runtime.domain.settings import Settings
from edge_runtime.door.messages import Signal
from edge_runtime.door.wiring import Wiring
from edge_runtime.operations.accounts import ADMIN, add_admin, check_password
from edge_runtime.operations.backup import check_passphrase
from edge_runtime.operations.rules import add_group
from edge_runtime.store.accounts import Accounts
from edge_runtime.store.database import STORE_FILE
from edge_runtime.store.events import log
from edge_runtime.web.tls import certificate_and_key, fingerprint

NONE = "none"
TEST_SECONDS = 2
FIRST_GROUP = "staff"
OTHER_PINS = {
    "exit_pin": "Exit button",
    "contact_pin": "Door contact",
    "tamper_pin": "Tamper switch",
    "fire_pin": "Fire alarm's contact",
    "green_pin": "Green light",
    "amber_pin": "Amber light",
    "red_pin": "Red light",
    "buzzer_pin": "Buzzer",
}


class Interview:
    """Edits the configuration file's own text, so that its comments and other keys stay."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text("utf-8-sig") if path.exists() else ""
        self.settings = parse_settings(self.text, path)

    def ask(self, table: str, questions: dict[str, str], **suggested: object) -> None:
        """Questions whose answers are checked together, and asked again until they are right."""
        while True:
            document: Any = tomlkit.parse(self.text)
            keys = document.setdefault(table, tomlkit.table())
            for key, question in questions.items():
                default = str(keys.get(key, suggested.get(key, NONE)))
                answer = click.prompt(f"  {question}", default, err=True).strip()
                if answer.lower() == NONE:
                    for dropped in list(questions)[list(questions).index(key) :]:
                        keys.pop(dropped, None)
                    break
                keys[key] = int(answer) if answer.isdecimal() else answer
            if not keys or (table == "backup" and "folder" not in keys):
                del document[table]
            try:
                self.settings = parse_settings(tomlkit.dumps(document), self.path)
            except ConfigError as error:
                say(f"  {str(error).removeprefix(f'{self.path}: ')}", err=True)
            else:
                self.text = tomlkit.dumps(document)
                return

    def put(self, table: str, key: str, value: str) -> None:
        document: Any = tomlkit.parse(self.text)
        document.setdefault(table, tomlkit.table())[key] = value
        self.text = tomlkit.dumps(document)
        self.settings = parse_settings(self.text, self.path)


@click.command()
@options.home
def setup(home: Path | None) -> None:
    """Walk through the camera, the pins, a relay test, the time zone, the backup and the console.

    Nothing is saved until the end. Enter keeps what is shown, and "none" leaves a part out.
    """
    folder = find_home(home)
    make_private_folder(folder)
    busy = ServiceError("The running terminal has the pins. First: sudo systemctl stop edgeid")
    with holding(folder, busy):
        interview = Interview(config_file(folder))
        _camera(interview)
        _door(interview)
        say("Time", err=True)
        system_zone = os.path.realpath("/etc/localtime").partition("zoneinfo/")[2] or NONE
        interview.ask("site", {"time_zone": "Time zone"}, time_zone=system_zone)
        passphrase = _backup(interview, folder)
        admin = _console(interview, folder)
        _save(interview, folder, passphrase, admin)
    say(f"Saved {interview.path}. Next:")
    say("  sudo systemctl restart edgeid    (or, with no service: edgeid run)")
    say("  sudo edgeid doctor")
    say(f"  sudo edgeid enroll NAME{f' --group {FIRST_GROUP}' * interview.settings.has_door}")
    console = interview.settings.console
    say(f"The console is then at {console.url}")
    if certificate := certificate_and_key(folder, console)[0]:
        say(f"If a browser warns, check this SHA-256 fingerprint:\n  {fingerprint(certificate)}")


def _camera(interview: Interview) -> None:
    say("Camera. Pins have their BCM (GPIO) numbers.", err=True)
    source = "picamera" if find_spec("picamera2") else "webcam:0"
    interview.ask("camera", {"source": "picamera or webcam:N"}, source=source)
    interview.ask("camera", {"lamp_pin": "Infrared lamp's pin"})


def _door(interview: Interview) -> None:
    say("Door", err=True)
    relay = {"relay_pin": "Relay's pin", "relay_active": "It unlocks when its pin is high or low"}
    while True:
        interview.ask("door", relay, relay_active="")
        if not interview.settings.door.relay_pin:
            return
        if danger := boot_danger(interview.settings.door):
            say(f"  {danger.text} {danger.remedy}", err=True)
        if _relay_is_right(interview.settings):
            break
        say("  Check the pin, the polarity, and which contacts the lock is on.", err=True)
    for key, part in OTHER_PINS.items():
        interview.ask("door", {key: f"{part}'s pin"})
    for device in sorted(Path("/dev/input/by-id").glob("*-event-kbd")):
        say(f"  Found: {device}", err=True)
    interview.ask("access", {"reader": "Card reader or keypad"})


def _relay_is_right(settings: Settings) -> bool:
    if not click.confirm(f"  Test it, by unlocking for {TEST_SECONDS} seconds?", True, err=True):
        return True
    with closing(Wiring(settings.door)) as wiring:
        if not click.confirm("  Is the door locked now?", None, err=True):
            return False
        wiring.drive(relay=True, alarm=False, signal=Signal.IDLE, now=0)
        time.sleep(TEST_SECONDS)
    return click.confirm("  Did it unlock, and lock again?", None, err=True)


def _backup(interview: Interview, home: Path) -> str | None:
    say("Nightly backup", err=True)
    while True:
        interview.ask("backup", {"folder": "A folder on a memory stick"})
        if not (backup := interview.settings.backup):
            return None
        if Path(backup.folder).is_absolute() and Path(backup.folder).is_dir():
            break
        say("  Mount the stick, make a folder on it, and give its whole path.", err=True)
    if passphrase_file(home).exists() and not click.confirm("  Change its passphrase?", err=True):
        return None
    say("  Keep the passphrase away from this device. No backup opens without it.", err=True)
    return _secret("Passphrase", check_passphrase)


def _console(interview: Interview, home: Path) -> tuple[str, str] | None:
    """The first admin's name and password, if there is none yet."""
    say("Console", err=True)
    is_open = interview.settings.console.has_tls
    question = "  Open it to the local network, over TLS, so that a phone can aim the camera?"
    if click.confirm(question, is_open, err=True) != is_open:
        interview.put("console", "address", "127.0.0.1" if is_open else "0.0.0.0")
    if (home / STORE_FILE).exists():
        with database_in(home) as database:
            if Accounts(database).all(ADMIN):
                return None
    name = click.prompt("  First admin's name", author(), value_proc=tidy_name, err=True)
    return None if name.lower() == NONE else (name, _secret("Password", check_password))


def _secret(name: str, check: Callable[[str], None]) -> str:
    while True:
        secret = str(click.prompt(f"  {name}", hide_input=True, confirmation_prompt=True, err=True))
        try:
            check(secret)
        except EdgeIdError as error:
            say(f"  {error}", err=True)
        else:
            return secret


def _save(
    interview: Interview, home: Path, passphrase: str | None, admin: tuple[str, str] | None
) -> None:
    with rules_in(home, create=True) as rules:
        write_private(interview.path, interview.text.encode())
        if passphrase:
            write_private(passphrase_file(home), passphrase.encode())
        if admin:
            add_admin(Accounts(rules.database), *admin)
        log(rules.database, Kind.SETTINGS_CHANGED, "edgeid setup")
        if interview.settings.has_door and not rules.groups():
            add_group(rules, FIRST_GROUP, None, False)
            say(f"Made the group {FIRST_GROUP}, whose members may pass at any time.")

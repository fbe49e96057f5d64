"""edgeid demo --serve: a whole terminal, with a simulated camera and pins, in a throwaway home."""

import secrets
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_runtime.camera.simulated import SHAPE
from edge_runtime.cli.output import say
from edge_runtime.domain.clock import Clock
from edge_runtime.domain.settings import (
    SIMULATED_CAMERA,
    ConsoleSettings,
    DoorSettings,
    Settings,
    SiteSettings,
)
from edge_runtime.door.console import listen
from edge_runtime.door.messages import Orders
from edge_runtime.door.process import run_terminal
from edge_runtime.operations import rules
from edge_runtime.operations.accounts import add_admin
from edge_runtime.recognizer import Recognizer
from edge_runtime.simulation import camera
from edge_runtime.store.accounts import Accounts
from edge_runtime.store.database import Database
from edge_runtime.store.rules import Rules

ADMIN = "demo"


def serve_demo(enrolled: Mapping[int, str], port: int) -> int:
    console, password = ConsoleSettings(port=port), secrets.token_urlsafe(12)
    listen(console).close()  # a port that is taken is an error here, though not at a real door
    with TemporaryDirectory() as scratch:
        home = Path(scratch)
        _furnish(home, enrolled, password)
        door = DoorSettings(relay_pin=17, relay_active="high", simulated_pins=str(home / "pins"))
        settings = Settings(site=SiteSettings("UTC"), door=door, console=console)
        say(f"Open {console.url}\n  Name: {ADMIN}\n  Password: {password}")
        say("That login, and all that you do there, ends with Ctrl-C.")
        orders = Orders(
            *(scratch, settings, SIMULATED_CAMERA, ("palm",)),
            cropped=False,
            as_json=False,
            quiet=False,
            is_live=True,
            drives_outputs=False,
            perseveres=True,
        )
        return run_terminal(lambda: orders)


def _furnish(home: Path, enrolled: Mapping[int, str], password: str) -> None:
    with closing(Database(home, create=True)) as database:
        Clock(home).vouch()
        add_admin(Accounts(database), ADMIN, password)
        rules.add_schedule(Rules(database), "nights", ["Mon-Fri 22:00-06:00"], on_holidays=False)
        rules.add_group(Rules(database), "staff", None, second_factor=False)
        rules.add_group(Rules(database), "night shift", "nights", second_factor=False)
    with Recognizer.open(home) as recognizer:
        for number, name in enrolled.items():
            shots = [camera.photograph(camera.hand_of(number), seed, SHAPE) for seed in range(3)]
            group = "night shift" if number == max(enrolled) else "staff"
            recognizer.enroll(
                name, shots, groups=[group], consent="none is needed: it is synthetic"
            )

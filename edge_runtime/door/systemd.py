"""Tell systemd how the service is doing, and leave the outputs safe after any stop."""

import os
import socket
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from edge_runtime.domain.settings import Settings
from edge_runtime.door.wiring import Wiring
from edge_runtime.hardware.pins import Pins

CLAIM_FILE = "pins.json"


def is_supervised() -> bool:
    return "NOTIFY_SOCKET" in os.environ


def notify(state: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
            link.setblocking(False)
            link.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


def record_claim(settings: Settings) -> None:
    """The configuration may have been changed, or broken, by the time that the service stops."""
    if folder := os.environ.get("RUNTIME_DIRECTORY"):
        pins_only = Settings(camera=settings.camera, door=settings.door)
        Path(folder, CLAIM_FILE).write_bytes(msgspec.json.encode(pins_only))


def claimed() -> Settings | None:
    with suppress(KeyError, OSError, msgspec.DecodeError):
        content = Path(os.environ["RUNTIME_DIRECTORY"], CLAIM_FILE).read_bytes()
        return msgspec.json.decode(content, type=Settings)
    return None


def make_safe(settings: Settings) -> None:
    """A killed process leaves its pins as they were. Claiming an output drives it inactive."""
    Wiring(settings.door).close()
    if lamp := settings.camera.lamp_pin:
        with closing(Pins(settings.door.simulated_pins)) as pins:
            pins.output(lamp, settings.camera.lamp_active)

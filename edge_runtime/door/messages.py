"""What the door process and the recognition process tell each other, over a socket pair."""

from enum import StrEnum
from socket import socket

import msgspec

from edge_runtime.domain.events import Event
from edge_runtime.domain.settings import Settings

LONGEST = 1 << 16


class Signal(StrEnum):
    """What the lights and the buzzer say."""

    IDLE = "idle"
    READING = "reading"
    CLOSER = "come closer"
    FARTHER = "move back"
    ADJUST = "adjust"
    WAITING = "second factor"
    ENROLLING = "enrolling"
    PAUSED = "paused"
    FAULT = "fault"
    GRANTED = "granted"
    REFUSED = "refused"
    ALARM = "alarm"


class Orders(msgspec.Struct, frozen=True, tag=True):
    """The first message to the recognition process."""

    home: str
    settings: Settings
    source: str
    models: tuple[str, ...]  # all look at each frame. The first leads: see `Eyes`.
    cropped: bool
    as_json: bool
    quiet: bool
    is_live: bool
    drives_outputs: bool
    perseveres: bool  # through faults, as a door must; otherwise the first one ends the run


class DoorState(msgspec.Struct, frozen=True, tag=True):
    is_unlocked: bool = False
    is_open: bool = False
    alarms: tuple[str, ...] = ()
    osdp_problem: str | None = None


class Happened(msgspec.Struct, frozen=True, tag=True):
    """Sent again to each new recognition process, until one has stored it."""

    event: Event


class Beat(msgspec.Struct, frozen=True, tag=True):
    """The capture loop has gone round."""

    signal: Signal
    is_out_of_touch: bool = False  # with its site


class Grant(msgspec.Struct, frozen=True, tag=True):
    expires: float  # on the steady clock, which the processes share
    reason: str
    person_id: str | None = None
    card: str | None = None


class Refuse(msgspec.Struct, frozen=True, tag=True):
    pass


class Duress(msgspec.Struct, frozen=True, tag=True):
    pass


class Stored(msgspec.Struct, frozen=True, tag=True):
    uuid: str


ToRecognition = Orders | DoorState | Happened
ToDoor = Beat | Grant | Refuse | Duress | Stored

_DECODER = msgspec.msgpack.Decoder(ToRecognition | ToDoor)


def send(link: socket, message: ToRecognition | ToDoor) -> bool:
    """False if the other side is gone or, on a link that does not block, is not reading."""
    try:
        link.send(msgspec.msgpack.encode(message))
    except OSError:
        return False
    return True


def receive(link: socket) -> ToRecognition | ToDoor | None:
    """None if the other side is gone or, on a link that does not block, has said nothing."""
    try:
        packet = link.recv(LONGEST)
    except OSError:
        return None
    return _DECODER.decode(packet) if packet else None

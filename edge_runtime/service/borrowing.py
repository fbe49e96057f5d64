"""A running terminal's frames, as they cross its local API."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from edge_runtime.capture.sources import Frame
from edge_runtime.service.api import Client
from edge_runtime.store.packing import pack, unpack


def packed(frame: Frame) -> list[Any]:
    images = {"image": frame.image} | ({} if frame.unlit is None else {"unlit": frame.unlit})
    return [pack(images), frame.source, frame.start, frame.duration]


def borrowed_frames(client: Client, author: str) -> Iterator[Frame]:
    """The camera is lent from this call until the client is closed."""
    client.ask("lend", author=author)
    return (_unpacked(*client.ask("frame")) for _ in count())


def _unpacked(images: bytes, source: str, start: float, duration: float) -> Frame:
    arrays = unpack(images)
    return Frame(arrays["image"], source, start, duration, unlit=arrays.get("unlit"))

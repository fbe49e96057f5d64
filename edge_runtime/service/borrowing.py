"""A running terminal's frames, as they cross its local API."""

from collections.abc import Iterator
from typing import Any

from edge_runtime.capture.sources import Frame
from edge_runtime.service.api import Client
from edge_runtime.store.packing import pack, unpack


def packed(frame: Frame) -> list[Any]:
    images = {"image": frame.image} | ({} if frame.unlit is None else {"unlit": frame.unlit})
    return [pack(images), frame.source, frame.start, frame.duration]


def borrowed_frames(client: Client, author: str) -> Iterator[Frame]:
    """The camera stays lent until the client is closed."""
    client.ask("lend", author=author)
    while True:
        images, source, start, duration = client.ask("frame")
        arrays = unpack(images)
        yield Frame(arrays["image"], source, start, duration, unlit=arrays.get("unlit"))

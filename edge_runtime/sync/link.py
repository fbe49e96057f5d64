"""The connection to the broker. paho keeps it up, on a thread of its own."""

import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from tempfile import NamedTemporaryFile
from typing import Any

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from edge_runtime.store.site import Membership

CONNECTED = "connected"  # stands for a topic, at the start of each connection
KEEP_ALIVE = 15  # seconds
MOST_WAITING = 2000  # messages: a broker that floods must not fill the memory


class Link:
    def __init__(self, membership: Membership) -> None:
        self._inbox: SimpleQueue[tuple[str, bytes]] = SimpleQueue()
        self._sent = self._delivered = 0
        self._client = client = Client(CallbackAPIVersion.VERSION2)
        client.tls_set_context(_context(membership))
        client.reconnect_delay_set(1, 4)
        client.on_socket_open = lambda _, __, link: _hurry(link)
        client.on_connect, client.on_message = self._connected, self._heard
        client.on_publish = self._published
        client.connect_async(membership.address.host, membership.address.port, KEEP_ALIVE)
        client.loop_start()

    @property
    def is_connected(self) -> bool:
        return self._client.is_connected()

    @property
    def backlog(self) -> int:
        return self._sent - self._delivered

    def messages(self, patience: float) -> Iterator[tuple[str, bytes]]:
        """Those that are waiting, or else the first to come."""
        with suppress(Empty):
            yield self._inbox.get(timeout=patience)
            for _ in range(self._inbox.qsize()):
                yield self._inbox.get()

    def publish(self, topic: str, payload: bytes, *, retain: bool = False) -> None:
        """Nothing is kept for later: each connection begins by saying what is true by then."""
        if self.is_connected:
            self._sent += 1
            self._client.publish(topic, payload, qos=1, retain=retain)

    def subscribe(self, *topics: str) -> None:
        """Each time, the broker sends what it retains for them."""
        if topics:
            self._client.subscribe([(topic, 1) for topic in topics])

    def unsubscribe(self, *topics: str) -> None:
        if topics:
            self._client.unsubscribe(list(topics))

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _connected(self, _: Client, __: Any, ___: Any, reason: Any, ____: Any) -> None:
        if not reason.is_failure:
            self._inbox.put((CONNECTED, b""))

    def _heard(self, _: Client, __: Any, message: Any) -> None:
        if self._inbox.qsize() < MOST_WAITING:
            self._inbox.put((message.topic, message.payload))

    def _published(self, *_: object) -> None:
        self._delivered += 1


def _hurry(link: Any) -> None:
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _context(membership: Membership) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=membership.address.authority)
    with NamedTemporaryFile("w") as file:  # `ssl` reads a private key only from a file
        file.write(membership.certificate)
        file.flush()
        context.load_cert_chain(file.name)
    return context

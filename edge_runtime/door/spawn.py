"""Start and tend the terminal's other processes."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import TypeAlias

from edge_runtime.door import messages
from edge_runtime.door.messages import Orders

Spawned: TypeAlias = tuple["subprocess.Popen[bytes]", socket.socket]

LOOK_EVERY = 0.1  # seconds
RESTART_AFTER = 3


def spawn(module: str, orders: Orders, *shared: int, **variables: str) -> Spawned:
    """Its arguments are its end of the link, on which the orders wait, and the `shared` files."""
    ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    environment = {**os.environ, **variables}
    with theirs:
        descriptors = [theirs.fileno(), *shared]
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, descriptors)],
            stdin=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,  # so that Ctrl-C reaches the door process alone
            env={name: value for name, value in environment.items() if name != "NOTIFY_SOCKET"},
        )
        messages.send(ours, orders)
    return process, ours


def take_orders() -> Orders:
    """In a helper that was spawned. From then on, it ends when the door process does."""
    link = socket.socket(fileno=int(sys.argv[1]))
    orders = messages.receive(link)
    assert isinstance(orders, Orders)

    def end_with_link() -> None:
        link.recv(1)
        os._exit(0)

    Thread(target=end_with_link, daemon=True).start()
    return orders


class Helper:
    """A process that the door can do without. It is started when wanted, and again if it ends."""

    def __init__(self, start: Callable[[], Spawned], is_wanted: Callable[[], object]) -> None:
        self._start, self._is_wanted = start, is_wanted
        self._running: Spawned | None = None
        self._next_look = 0.0

    def tend(self, now: float) -> None:
        if now < self._next_look:
            return
        self._next_look = now + LOOK_EVERY
        if self._running and self._running[0].poll() is not None:
            self.close()
        if not self._running and self._is_wanted():
            self._next_look = now + RESTART_AFTER
            with suppress(OSError):  # short of memory: the door matters more
                self._running = self._start()

    def close(self) -> None:
        if self._running:
            (process, link), self._running = self._running, None
            link.close()
            process.kill()
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)

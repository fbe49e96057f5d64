"""Hold the console's port, and start its process only once someone calls."""

import select
import socket
import subprocess
from contextlib import suppress

from edge_runtime.domain.errors import ServiceError
from edge_runtime.domain.settings import ConsoleSettings
from edge_runtime.door.messages import Orders
from edge_runtime.door.spawn import spawn

MODULE = "edge_runtime.web.process"
# Or glibc would keep a password hash's 19 MB for each thread that has ever made one.
THRIFT = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "262144"}
LOOK_EVERY = 0.1  # seconds
RESTART_AFTER = 3


def listen(settings: ConsoleSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.address else socket.AF_INET
    try:
        return socket.create_server((settings.address, settings.port), family=family)
    except OSError as error:
        raise ServiceError(f"The console cannot have {settings.url}: {error.strerror}.") from error


class Console:
    def __init__(self, orders: Orders) -> None:
        self._orders, self._listener = orders, listen(orders.settings.console)
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None
        self._next_look = 0.0

    def tend(self, now: float) -> None:
        if now < self._next_look:
            return
        self._next_look = now + LOOK_EVERY
        if self._running and self._running[0].poll() is not None:
            self._stop()
        if not self._running and select.select([self._listener], [], [], 0)[0]:
            self._next_look = now + RESTART_AFTER
            with suppress(OSError):  # short of memory: the door matters more
                self._running = spawn(MODULE, self._orders, self._listener.fileno(), **THRIFT)

    def close(self) -> None:
        self._stop()
        self._listener.close()

    def _stop(self) -> None:
        if self._running:
            (process, link), self._running = self._running, None
            link.close()
            process.kill()
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)

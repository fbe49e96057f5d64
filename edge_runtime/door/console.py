"""Hold the console's port, and start its process only once someone calls."""

import select
import socket

from edge_runtime.domain.errors import ServiceError
from edge_runtime.domain.settings import ConsoleSettings
from edge_runtime.door.messages import Orders
from edge_runtime.door.spawn import Helper, spawn

MODULE = "edge_runtime.web.process"
# Or glibc would keep a password hash's 19 MB for each thread that has ever made one.
THRIFT = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "262144"}


def listen(settings: ConsoleSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.address else socket.AF_INET
    try:
        listener = socket.create_server((settings.address, settings.port), family=family)
    except OSError as error:
        raise ServiceError(f"The console cannot have {settings.url}: {error.strerror}.") from error
    # Its connections inherit this. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def console(orders: Orders, listener: socket.socket) -> Helper:
    return Helper(
        lambda: spawn(MODULE, orders, listener.fileno(), **THRIFT),
        lambda: select.select([listener], [], [], 0)[0],
    )

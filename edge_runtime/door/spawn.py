"""Start one of the terminal's other processes."""

import os
import socket
import subprocess
import sys

from edge_runtime.door import messages
from edge_runtime.door.messages import Orders


def spawn(
    module: str, orders: Orders, *shared: int, **variables: str
) -> tuple["subprocess.Popen[bytes]", socket.socket]:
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

"""Serve the console. As a module, this is the process that the door starts on the first call."""

import os
import socket
import sys
import tempfile
from pathlib import Path

import uvicorn

from edge_runtime.domain.priority import give_way
from edge_runtime.door.spawn import take_orders
from edge_runtime.web.app import make_app
from edge_runtime.web.office import Office
from edge_runtime.web.tls import certificate_and_key

MOST_CONNECTIONS = 100


def serve(office: Office, listener: socket.socket) -> None:
    certificate, key = certificate_and_key(office.home, office.settings.console)
    config = uvicorn.Config(
        make_app(office),
        ssl_certfile=certificate,
        ssl_keyfile=key,
        limit_concurrency=MOST_CONNECTIONS,
        log_level="error",  # an access log would hold the names that were searched for
        proxy_headers=False,
        server_header=False,
        lifespan="off",
        ws="none",
    )
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    give_way()
    tempfile.tempdir = os.environ.get("RUNTIME_DIRECTORY")  # so that no upload touches the disk
    orders, listener = take_orders(), socket.socket(fileno=int(sys.argv[2]))
    serve(Office(Path(orders.home), orders.settings, orders.models, orders.cropped), listener)

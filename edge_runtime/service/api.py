"""The local API: MessagePack on a Unix socket in the home, open to whoever may read the store."""

import os
import socket
import socketserver
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from threading import Thread
from typing import Any, Self

import msgspec

from edge_runtime.domain.disk import hand_over
from edge_runtime.domain.errors import EdgeIdError, ServiceError

SOCKET_FILE = "service.sock"
LONGEST_MESSAGE = 1 << 27
IDLE_SECONDS = 120
ANSWER_SECONDS = 15

# Given a request's arguments, and a stack that is closed with the connection.
Answer = Callable[[dict[str, Any], ExitStack], Any]


def serve(home: Path, answers: dict[str, Answer]) -> None:
    class Connection(socketserver.StreamRequestHandler):
        timeout = IDLE_SECONDS

        def handle(self) -> None:
            with ExitStack() as stack, suppress(OSError, EOFError, msgspec.DecodeError):
                while True:
                    _write(self.wfile, _answer(answers, _read(self.rfile), stack))

    (home / SOCKET_FILE).unlink(missing_ok=True)
    with _address(home) as address:
        server = socketserver.ThreadingUnixStreamServer(address, Connection)
    (home / SOCKET_FILE).chmod(0o600)
    hand_over(home / SOCKET_FILE, home)
    server.daemon_threads = True
    Thread(target=server.serve_forever, args=[None], name="api", daemon=True).start()


class Client:
    def __init__(self, link: socket.socket) -> None:
        self._link, self._stream = link, link.makefile("rwb")

    @classmethod
    def connect(cls, home: Path) -> Self | None:
        """None if no terminal is running on this home."""
        link = socket.socket(socket.AF_UNIX)
        link.settimeout(ANSWER_SECONDS)
        try:
            with _address(home) as address:
                link.connect(address)
        except (FileNotFoundError, ConnectionRefusedError):
            link.close()
            return None
        return cls(link)

    def ask(self, request: str, **arguments: object) -> Any:
        try:
            _write(self._stream, {"request": request, **arguments})
            reply = _read(self._stream)
        except (OSError, EOFError) as error:
            raise ServiceError("The terminal stopped answering. See: edgeid doctor") from error
        if "error" in reply:
            raise ServiceError(reply["error"])
        return reply["answer"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), self._link:
            self._stream.close()


def _answer(
    answers: dict[str, Answer], request: dict[str, Any], stack: ExitStack
) -> dict[str, Any]:
    if not (answer := answers.get(str(request.get("request")))):
        return {"error": f"The requests are: {', '.join(answers)}."}
    try:
        return {"answer": answer(request, stack)}
    except EdgeIdError as error:
        return {"error": str(error)}


def _write(stream: BufferedIOBase, message: object) -> None:
    content = msgspec.msgpack.encode(message)
    stream.write(len(content).to_bytes(4) + content)
    stream.flush()


def _read(stream: BufferedIOBase) -> dict[str, Any]:
    length = int.from_bytes(stream.read(4))
    if not 0 < length <= LONGEST_MESSAGE or len(content := stream.read(length)) < length:
        raise EOFError
    return msgspec.msgpack.decode(content, type=dict[str, Any])


@contextmanager
def _address(home: Path) -> Iterator[str]:
    """A socket's path may have 107 bytes, and a home's may have more."""
    folder = os.open(home, os.O_PATH)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET_FILE}"
    finally:
        os.close(folder)

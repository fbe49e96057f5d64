"""The recognition process that `edgeid run` starts, given its end of the link to the door."""

import os
import socket
import sys
from contextlib import ExitStack, closing

from edge_runtime.access.checkpoint import Decision
from edge_runtime.cli.output import say, say_result
from edge_runtime.cli.sources import recorded_frames
from edge_runtime.domain.errors import EdgeIdError
from edge_runtime.domain.results import Result
from edge_runtime.door import messages
from edge_runtime.service.station import Station
from edge_runtime.service.watch import Watch


def main(link: socket.socket) -> int:
    orders = messages.receive(link)
    assert isinstance(orders, messages.Orders)

    def show(result: Result, decision: Decision | None) -> None:
        access = {"access": decision.verdict, "reason": decision.reason} if decision else {}
        if not orders.quiet:
            say_result(result, as_json=orders.as_json, more=access)

    station = Station(orders, link, show)
    with closing(station.records):
        if orders.is_live:
            Watch(station).run()
            return 0
        with ExitStack() as stack:
            eyes = station.open_eyes(stack)
            return station.play(eyes, recorded_frames(orders.source, eyes.is_colour))


if __name__ == "__main__":
    try:
        status = main(socket.socket(fileno=int(sys.argv[1])))
    except EdgeIdError as error:
        say(f"Error: {error}", err=True)
        status = 2
    except BrokenPipeError:
        status = 0
    os._exit(status)  # a camera's own tidying at exit can hang

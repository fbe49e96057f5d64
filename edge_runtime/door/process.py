"""Run a terminal until it is stopped, starting it afresh on each reload."""

import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from edge_runtime.domain.errors import ConfigError, ServiceError
from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.home import holding
from edge_runtime.door import systemd
from edge_runtime.door.keeper import Keeper
from edge_runtime.door.messages import Orders


def run_terminal(read_orders: Callable[[], Orders]) -> int:
    """SIGHUP reloads the settings, unless they are wrong. SIGTERM and SIGINT stop it."""
    orders, caught = read_orders(), list[int]()
    with ExitStack() as lifetime:
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
            before = signal.signal(number, lambda number, _: caught.append(number))
            lifetime.callback(signal.signal, number, before)
        if orders.is_live or orders.drives_outputs:
            running = ServiceError(f"A terminal is running on {orders.home} already.")
            with suppress(FileNotFoundError):  # with no home, the store's absence is reported
                lifetime.enter_context(holding(Path(orders.home), running))
        while True:
            with ExitStack() as stack:
                systemd.record_claim(orders.settings)
                keeper, reloaded = Keeper(orders, stack), None
                while not reloaded:
                    status = keeper.run(lambda: bool(caught))
                    if status is not None or caught.pop() != signal.SIGHUP:
                        systemd.notify("STOPPING=1")
                        return status or 0
                    reloaded = _reload(read_orders, keeper)
                orders = reloaded


def _reload(read_orders: Callable[[], Orders], keeper: Keeper) -> Orders | None:
    try:
        orders = read_orders()
    except ConfigError as error:
        keeper.tell(Event(Kind.FAULT, f"the settings were not reloaded: {error}"))
        print(f"The settings were not reloaded: {error}", file=sys.stderr)
        return None
    keeper.tell(Event(Kind.SETTINGS_CHANGED, "reloaded"))
    return orders

"""The process that keeps a terminal in step with its site. The door never waits for it."""

import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from edge_runtime.domain.errors import EdgeIdError, ServiceError, StoreBusyError
from edge_runtime.domain.home import holding, site_marker
from edge_runtime.domain.priority import give_way
from edge_runtime.domain.settings import Settings
from edge_runtime.door.spawn import take_orders
from edge_runtime.operations.people import finish_forgetting
from edge_runtime.service.api import Client
from edge_runtime.store.database import Database
from edge_runtime.store.site import Site
from edge_runtime.sync.envelopes import RejectedError
from edge_runtime.sync.follower import Follower
from edge_runtime.sync.link import CONNECTED, Link
from edge_runtime.sync.primary import Primary
from edge_runtime.sync.roll import member_of

TICK, BUSY_TICK = 0.1, 0.002  # seconds
LOCK_PATIENCE_MS = 200  # then it goes round, as a removal may be waiting to be published
SCRUB_AFTER = 5  # quiet seconds. Scrubbing holds the store, and removals tend to come together.
NICENESS = 10


def keep_in_step(
    home: Path, settings: Settings, problems: Callable[[], tuple[str, ...]] = tuple
) -> None:
    """Until this terminal is no longer in the site."""
    with closing(Database(home, create=False)) as database:
        site = Site(database)
        if not site.membership():
            site_marker(home).unlink(missing_ok=True)
        me = member_of(site)
        site_marker(home).touch(0o600)
        running = ServiceError(f"{home} is being kept in step already.")
        with holding(site_marker(home), running), closing(Link(me)) as link:
            role: Primary | Follower
            if me.is_primary:
                role = Primary(database, me, link, settings)
            else:
                role = Follower(database, me, link, settings.site.beat_seconds, problems)
            database.wait_at_most(LOCK_PATIENCE_MS)
            scrubbing = _Scrubbing(database)
            while site.membership() == me:
                is_busy = isinstance(role, Primary) and role.is_busy
                for topic, payload in link.messages(BUSY_TICK if is_busy else TICK):
                    _pass_on(role, topic, payload)
                    if site.membership() != me:  # it has been expelled
                        return
                with suppress(StoreBusyError, RejectedError):
                    role.tick()
                    scrubbing.tend()


def _pass_on(role: Primary | Follower, topic: str, payload: bytes) -> None:
    if topic == CONNECTED:
        role.connected()
    elif payload:
        with suppress(RejectedError, StoreBusyError):  # whatever matters is asked for again
            role.hear(topic, payload)


class _Scrubbing:
    def __init__(self, database: Database) -> None:
        self._database, self._latest, self._since = database, None, 0.0

    def tend(self) -> None:
        [(latest,)] = self._database.execute("SELECT max(id) FROM unscrubbed")
        if latest != self._latest:
            self._latest, self._since = latest, time.monotonic()
        elif latest and time.monotonic() - self._since > SCRUB_AFTER:
            self._since = time.monotonic()
            with suppress(EdgeIdError):
                self._database.scrub(1)
                finish_forgetting(self._database)


def _problems(home: Path) -> tuple[str, ...]:
    """The door's faults and alarms, for the primary's list."""
    with suppress(ServiceError):
        if client := Client.connect(home):
            with client:
                status = client.ask("status")
            alarms = status["door"]["alarms"] if status["door"] else []
            return (*(f"{part}: {what}" for part, what in status["faults"].items()), *alarms)
    return ("its terminal is not running",)


if __name__ == "__main__":
    give_way(NICENESS)
    orders = take_orders()
    home = Path(orders.home)
    try:
        keep_in_step(home, orders.settings, lambda: _problems(home))
    except EdgeIdError as error:
        sys.exit(f"The site is not being kept in step: {error}")

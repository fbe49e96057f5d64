"""Raise an alarm when this door has been out of touch with its site for too long."""

import time
from contextlib import closing, suppress
from pathlib import Path

from edge_runtime.domain.errors import EdgeIdError
from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.home import site_marker
from edge_runtime.door.messages import Orders
from edge_runtime.service.records import Records
from edge_runtime.store.database import Database
from edge_runtime.store.site import Site


def watch_contact(orders: Orders, records: Records) -> None:
    """It goes by the store, and so notices too if the process that keeps in step has failed."""
    home, settings = Path(orders.home), orders.settings.site
    limit, last, since = 60 * settings.out_of_touch_minutes, None, 0.0
    while True:
        with suppress(EdgeIdError):  # a store that fails is reported by others
            if (contact := _last_contact(home)) != last:
                last, since = contact, time.monotonic()
            # By both clocks: one may have been set back, and the other starts with this process.
            is_late = last is not None and max(time.time() - last, time.monotonic() - since) > limit
            problem = f"not up to date for over {settings.out_of_touch_minutes:g} minutes."
            if is_late and "site" not in records.faults:
                records.add(Event(Kind.OUT_OF_TOUCH))
            records.fault("site", problem if is_late else None)
        time.sleep(settings.beat_seconds)


def _last_contact(home: Path) -> float | None:
    """None if there is nobody to be in touch with."""
    if not site_marker(home).exists():
        return None
    with closing(Database(home, create=False)) as database:
        site = Site(database)
        has_followers = any(one.exchange_key and not one.is_expelled for one in site.terminals())
        return site.progress().in_touch if has_followers or site.is_follower() else None

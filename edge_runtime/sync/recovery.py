"""A primary that was restored from a backup learns what it has missed, before it says anything."""

import math
import time

from msgspec.structs import replace

from edge_runtime.domain.author import acting
from edge_runtime.operations.people import Edit, edit, strike_off
from edge_runtime.store.database import Database
from edge_runtime.store.mirror import Mirror
from edge_runtime.store.people import People
from edge_runtime.store.site import Site
from edge_runtime.sync.link import Link
from edge_runtime.sync.messages import MOST_WANTED, Head
from edge_runtime.sync.replica import OVERDUE, Replica

STRAGGLERS = 30  # seconds to wait for the other followers, once one has been heard


def learn_removals(database: Database, head: Head) -> bool:
    """From any head that this primary ever signed. True if there was something to learn."""
    site, mirror = Site(database), Mirror(database)
    removed = head.removed - mirror.tombstones()
    terminals = {one.id: one for one in site.terminals()}
    news = [
        one
        for one in head.terminals
        if not (known := terminals.get(one.id))
        or one.is_expelled > known.is_expelled
        or (one.exchange_key and not known.exchange_key)
    ]
    if removed or news:
        with database.transaction():
            strike_off(People(database), removed)
            for terminal in news:
                site.save_terminal(terminal)
    return bool(removed or news)


class Recovery:
    """Meanwhile it fetches later enrolments and changes from the broker, as a follower would."""

    def __init__(self, database: Database, link: Link, version: int) -> None:
        self._database, self._site, self.version = database, Site(database), version
        self.replica = Replica(database, link)
        self._heard: dict[str, float] = {}
        self._connected = math.inf
        self._promised = 0  # the latest version that a follower says it has

    def connected(self) -> None:
        self._connected = time.monotonic()
        self.replica.reconnected()

    def heard(self, terminal_id: str, version: int) -> None:
        self._heard.setdefault(terminal_id, time.monotonic())
        self._promised = max(self._promised, version)

    def consider(self, head: Head) -> None:
        if head.version > self.version:
            with self._database.transaction():
                gone = Mirror(self._database).tombstones()
                people = {who: digest for who, digest in head.people.items() if who not in gone}
                self.replica.aim(replace(head, people=people), drops_unlisted=False)
            self.version = head.version

    def is_over(self) -> bool:
        self.replica.tick()
        followers = {
            one.id for one in self._site.terminals() if one.exchange_key and not one.is_expelled
        }
        has_waited = any(time.monotonic() - since > STRAGGLERS for since in self._heard.values())
        has_heard = (
            self._heard.keys() >= followers or has_waited
        ) and self.version >= self._promised
        overdue = self.replica.overdue()
        is_fetched = len(overdue) == len(self.replica.wanted) or len(overdue) == MOST_WANTED
        has_listened = time.monotonic() - self._connected > OVERDUE  # for the broker's own head
        is_told_to = not self._site.progress().is_restored
        return is_told_to or (has_heard and is_fetched and has_listened)

    def end(self) -> None:
        """A change that could not be fetched may have been a suspension, so it is taken for one."""
        people = People(self._database)
        with self._database.transaction(), acting("the recovery: a later change was lost"):
            self._site.update_progress(is_restored=False)
            for person_id in self.replica.wanted.keys() & Mirror(self._database).present():
                edit(people, person_id, Edit(suspended=True))
        self.replica.reconnected()

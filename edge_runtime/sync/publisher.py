"""Keep what the broker retains like the primary's store."""

import time
from collections import deque
from collections.abc import Iterable

import msgspec

from edge_runtime.store.database import Database
from edge_runtime.store.mirror import Mirror
from edge_runtime.store.site import Condition, Membership, Site
from edge_runtime.sync import envelopes
from edge_runtime.sync.link import Link
from edge_runtime.sync.messages import HEAD, PEOPLE, Head

MOST_UNDELIVERED = 8  # messages: a removal never waits behind more than these
HEAD_EVERY = 0.5  # seconds, while records are being published in bulk


class Publisher:
    def __init__(self, database: Database, me: Membership, link: Link) -> None:
        self._database, self._mirror, self._site = database, Mirror(database), Site(database)
        self._secret, self._link = me.secret, link
        self.version = self._site.progress().condition.version
        self._head: Head | None = None  # as it was last published on this connection
        self._published, self._has_news = 0.0, False
        self._seen: int | None = None  # the state of the store that has been looked at
        self._changed: deque[str] = deque()
        self._again: dict[str, None] = {}  # unchanged, but lost by the broker
        self._cleared: frozenset[str] = frozenset()

    @property
    def is_busy(self) -> bool:
        return bool(self._changed or self._again)

    @property
    def key_number(self) -> int:
        return sum(one.is_expelled for one in self._site.terminals())

    def start_afresh(self, above: int = 0) -> None:
        self.version = max(self.version, above)
        self._head, self._seen, self._cleared = None, None, frozenset()

    def look_again(self) -> None:
        """This connection's own changes to the store do not show as others' do."""
        self._seen = None

    def repeat(self, people: Iterable[str]) -> None:
        self._again = dict.fromkeys(people) | self._again

    def tick(self) -> None:
        state = self._database.data_version()
        is_due = not self.is_busy or time.monotonic() - self._published >= HEAD_EVERY
        if state != self._seen or (self._has_news and is_due):
            self._publish_head()
            self._changed, self._seen = deque(self._mirror.unshared()), state
            self._published, self._has_news = time.monotonic(), False
        if self._site.progress().condition.version != self.version:
            self._site.update_progress(condition=Condition(self.version))
        if self.is_busy and (room := MOST_UNDELIVERED - self._link.backlog) > 0:
            self._publish_records(room)

    def _publish_head(self) -> None:
        """It takes no write lock, which the erasure that it announces may still be holding."""
        mirror = self._mirror
        with self._database.transaction(write=False):
            parts = mirror.digests(), mirror.tombstones(), self._site.terminals(), mirror.rules()
        if (head := Head(self.version, *parts)) == self._head:
            return
        # With a clock that is right, this is above any version from before a restore.
        self.version = max(self.version + 1, time.time_ns() // 1000)
        self._head = head = msgspec.structs.replace(head, version=self.version)
        self._retain(HEAD, head, len(head.expelled))
        for person_id in head.removed - self._cleared:
            self._link.publish(PEOPLE + person_id, b"", retain=True)
        self._cleared = head.removed

    def _publish_records(self, count: int) -> None:
        with self._database.transaction():
            number = self.key_number
            while self.is_busy and (count := count - 1) >= 0:
                who = self._changed.popleft() if self._changed else next(iter(self._again))
                self._again.pop(who, None)
                if (revision := self._mirror.revision_of(who)) is not None:
                    record = self._mirror.record(who)
                    self._retain(PEOPLE + who, record, number)
                    self._mirror.note(who, envelopes.digest_of(record), revision)
        self._has_news = True

    def _retain(self, topic: str, message: msgspec.Struct, key_number: int) -> None:
        payload = envelopes.broadcast(self._secret, key_number, topic, message)
        self._link.publish(topic, payload, retain=True)

"""A follower: keep the store like the primary's, and send it this door's events."""

import os
import time
from collections.abc import Callable

from edge_runtime.operations.errands import settle, waiting_errand
from edge_runtime.store import events
from edge_runtime.store.database import Database
from edge_runtime.store.mirror import PersonRecord
from edge_runtime.store.site import Condition, Membership, Site
from edge_runtime.sync import envelopes
from edge_runtime.sync.envelopes import Message, RejectedError
from edge_runtime.sync.link import Link
from edge_runtime.sync.membership import quit_site
from edge_runtime.sync.messages import FROM, HEAD, MOST_EVENTS, PEOPLE, TO, Head, Reply, Report
from edge_runtime.sync.replica import Replica

KEY_BYTES = 32
RETRY_SECONDS = 2.0
SOONEST = 0.25  # seconds between reports


class Follower:
    def __init__(
        self,
        database: Database,
        me: Membership,
        link: Link,
        beat: float,
        problems: Callable[[], tuple[str, ...]],
    ) -> None:
        self._database, self._site, self._me, self._link = database, Site(database), me, link
        self._beat, self._problems = beat, problems
        self._key = envelopes.link_key(me.secret, me.address.exchange_key)
        self._replica, self._keys = Replica(database, link), self._site.get("keys") or b""
        self._head: Head | None = None
        self._unread: bytes | None = self._site.get("head")  # it may wait for its key, or the disk
        self._nonce = self._echo = b""  # of the report that is unanswered, and of the last reply
        self._reported, self._is_urgent, self._told = 0.0, True, (0, False)
        self._last_event: str | None = None
        self._goal: tuple[int, float] | None = None  # the primary's version, and when it said so
        self._read_head()

    def connected(self) -> None:
        self._link.subscribe(TO + self._me.id, HEAD)
        self._replica.reconnected()
        self._nonce, self._is_urgent = b"", True

    def hear(self, topic: str, payload: bytes) -> None:
        if topic == HEAD:
            self._unread = payload
            self._read_head()
        elif topic.startswith(PEOPLE):
            self._replica.offer(self._open(topic, payload, PersonRecord))
        elif topic == TO + self._me.id:
            self._replied(envelopes.unseal(self._key, topic, payload, Reply))

    def tick(self) -> None:
        self._read_head()
        self._replica.tick()
        if self._goal and self._version >= self._goal[0] and not self._replica.wanted:
            condition, now = Condition(self._version), self._goal[1]
            self._site.update_progress(condition=condition, in_touch=now, is_restored=False)
            self._goal = None
        if self._link.is_connected:
            self._report()

    @property
    def _version(self) -> int:
        return self._head.version if self._head else 0

    def _read_head(self) -> None:
        if not (payload := self._unread):
            return
        try:
            head = self._open(HEAD, payload, Head)
        except UnknownKeyError:
            self._is_urgent = True
            return
        except RejectedError:
            self._unread = None
            raise
        if self._head and not head.knows_all_of(self._head) and head.version > self._version:
            self._testify()  # the primary has been restored, and has forgotten a removal
        elif head.version > self._version:
            with self._database.transaction():
                self._replica.aim(head, drops_unlisted=True)
                self._site.put("head", payload)
            self._head = head
        self._unread = None

    def _open(self, topic: str, payload: bytes, kind: type[Message]) -> Message:
        def key_for(number: int) -> bytes:
            if not (key := self._keys[number * KEY_BYTES :][:KEY_BYTES]):
                raise UnknownKeyError(f"{topic}: its key has yet to come.")
            return key

        return envelopes.receive(self._me.address.verifying_key, key_for, topic, payload, kind)

    def _replied(self, reply: Reply) -> None:
        if not reply.keys:
            quit_site(self._database, erasing=True)
            return
        if len(keys := b"".join(reply.keys)) > len(self._keys):
            self._site.put("keys", keys)
            self._keys = keys
            self._replica.reconnected()
        if not self._nonce or reply.echo != self._nonce:
            return
        if reply.answer:
            settle(self._database, reply.answer)
        self._nonce, self._echo, self._last_event = b"", reply.nonce, reply.last_event
        self._is_urgent = not reply.is_accepted
        if reply.version is None or reply.version < self._version:
            self._testify()
        else:
            self._goal = reply.version, time.time()
            if reply.version > self._version:
                self._link.subscribe(HEAD)

    def _testify(self) -> None:
        """The last head is the primary's own signed word for what it may have lost."""
        if head := self._site.get("head"):
            self._link.publish(f"{FROM}{self._me.id}/head", head)

    def _report(self) -> None:
        waited = time.monotonic() - self._reported
        if waited < (RETRY_SECONDS if self._nonce else SOONEST):
            return
        errand = waiting_errand(self._database) if self._echo else None
        news = events.own_after(self._database, self._last_event, MOST_EVENTS) if self._echo else []
        wanted = self._replica.overdue()
        state = self._version, bool(self._replica.wanted)
        is_due = self._nonce or self._is_urgent or waited >= self._beat or state != self._told
        if not (is_due or errand or news or (wanted and waited >= RETRY_SECONDS)):
            return
        if self._nonce:  # no answer came. A restored primary may not know of this terminal.
            self._testify()
        condition = Condition(self._version, len(self._replica.wanted), self._problems())
        report = Report(os.urandom(16), self._echo, condition, news, wanted, errand)
        topic = f"{FROM}{self._me.id}/report"
        self._link.publish(topic, envelopes.seal(self._key, topic, report))
        self._nonce, self._reported, self._told = report.nonce, time.monotonic(), state


class UnknownKeyError(RejectedError):
    """The key was changed, and the reply that holds the new one has not come yet."""

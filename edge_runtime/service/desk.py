"""Put palms and cards to the checkpoint, and carry out what it decides."""

import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from threading import Lock

from edge_runtime.access.checkpoint import FACE, Checkpoint, Decision, Directory, Verdict
from edge_runtime.access.rules import Refusal
from edge_runtime.domain.clock import Clock
from edge_runtime.domain.errors import ServiceError, StoreError
from edge_runtime.domain.events import Event, Kind
from edge_runtime.domain.results import Outcome, Result
from edge_runtime.domain.settings import Settings
from edge_runtime.door.messages import Duress, Grant, Refuse, ToDoor
from edge_runtime.hardware.reader import Entry
from edge_runtime.service.records import Records
from edge_runtime.store.database import Database
from edge_runtime.store.directory import StoredDirectory

GRANT_SECONDS = 1.5  # from when the palm or the card was seen
STORE_FAILED = Decision(Verdict.REFUSED, "the store has failed")


class Desk:
    """The camera's thread and the reader's take turns."""

    def __init__(
        self, home: Path, settings: Settings, records: Records, send: Callable[[ToDoor], object]
    ) -> None:
        self._home, self._records, self._send = home, records, send
        self._zone, self._clock = settings.site.zone, Clock(home)
        self.checkpoint = Checkpoint(settings.access, self._local_time)
        self._directory: StoredDirectory | None = None
        self._lock = Lock()

    def shown(self, result: Result, factor: str | None, now: float, seen: float) -> Decision | None:
        """`now` is on the source's clock, which for a recording is not the machine's."""

        def decide(directory: Directory) -> Decision | None:
            if result.outcome is Outcome.RETRY:
                return Decision(Verdict.REFUSED, str(result.hint))
            if not factor:
                return Decision(Verdict.REFUSED, Refusal.NOT_FOR_DOORS)
            if factor == FACE and self.checkpoint.is_bystander(result.person_id or "", now):
                return None
            return self.checkpoint.shown(directory, factor, result, now)

        return self._decide(decide, seen)

    def entry(self, entry: Entry) -> None:
        now = time.monotonic()
        self._decide(
            lambda it: self.checkpoint.entry(it, entry.digits, entry.may_be_card, now), now
        )

    def tick(self, now: float) -> None:
        if self.checkpoint.is_overdue(now):
            self._decide(lambda directory: self.checkpoint.expire(directory, now), now)

    def unlock(self, author: str) -> None:
        def decide(directory: Directory) -> Decision:
            if directory.is_locked_down():
                return Decision(Verdict.REFUSED, Refusal.LOCKDOWN)
            return Decision(Verdict.GRANTED, "operator")

        decision = self._decide(decide, time.monotonic(), author) or STORE_FAILED
        if decision.verdict is Verdict.REFUSED:
            raise ServiceError(f"The door stays locked: {decision.reason}.")

    def _decide(
        self, decide: Callable[[Directory], Decision | None], seen: float, author: str | None = None
    ) -> Decision | None:
        with self._lock:
            try:
                self._directory = self._directory or StoredDirectory(
                    Database(self._home, create=False)
                )
                with self._directory.database.transaction(write=False):
                    decision = decide(self._directory)
            except StoreError:
                self._directory, decision = None, STORE_FAILED
            if decision:
                self._carry_out(decision, seen, author)
        return decision

    def _carry_out(self, decision: Decision, seen: float, author: str | None) -> None:
        """The door first, and the records after."""
        person, reason = decision.person, str(decision.reason)
        who, name, card = (person.id, person.name, person.card) if person else (None, None, None)
        if decision.verdict is Verdict.GRANTED:
            self._send(Grant(seen + GRANT_SECONDS, reason, who, card))
        elif decision.verdict is Verdict.REFUSED:
            self._send(Refuse())
        if decision.is_duress:
            self._send(Duress())
            self._records.add(Event(Kind.DURESS, "the duress palm", who), name)
        if decision.verdict is not Verdict.WAITING:
            self._records.add(Event(Kind(decision.verdict), reason, who, author), name)
        if decision.starts_pause:
            self._records.add(Event(Kind.PAUSED, "repeated failures"))

    def _local_time(self) -> datetime | Refusal:
        if not self._clock.trusted_by():
            return Refusal.CLOCK
        return self._clock.now().astimezone(self._zone) if self._zone else Refusal.NO_TIME_ZONE

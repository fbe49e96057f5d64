"""Write events to the audit log on a thread of its own, so that a busy disk holds up no door."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from threading import Event as Flag
from threading import Thread

from edge_runtime.domain.clock import Clock
from edge_runtime.domain.errors import EdgeIdError
from edge_runtime.domain.events import Event
from edge_runtime.domain.settings import RetentionSettings
from edge_runtime.operations.retention import keep, purge
from edge_runtime.store.database import Database
from edge_runtime.store.people import People

MOST_WAITING = 10_000  # while the disk is full; then the oldest go
RETRY_SECONDS = 1
PURGE_EVERY = 3600
CLOSING_SECONDS = 3


class Journal:
    def __init__(
        self,
        home: Path,
        limits: RetentionSettings,
        stored: Callable[[Event], object],
        trouble: Callable[[str | None], object],
        *,
        purges: bool,
    ) -> None:
        self._home, self._limits, self._stored, self._trouble = home, limits, stored, trouble
        self._next_purge = 0 if purges else float("inf")
        self._waiting: deque[Event] = deque(maxlen=MOST_WAITING)
        self._has_news, self._is_closing = Flag(), False
        self._thread = Thread(target=self._run, name="journal", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def add(self, event: Event) -> None:
        self._waiting.append(event)
        self._has_news.set()

    def close(self) -> None:
        self._is_closing = True
        self._has_news.set()
        self._thread.join(CLOSING_SECONDS)

    def _run(self) -> None:
        while True:
            try:
                with closing(Database(self._home, create=False)) as database:
                    return self._keep(database)
            except EdgeIdError as error:
                if self._is_closing:
                    return None
                self._trouble(str(error))
                time.sleep(RETRY_SECONDS)

    def _keep(self, database: Database) -> None:
        while self._waiting or not self._is_closing:
            self._has_news.clear()
            if batch := list(self._waiting):
                self._write(database, batch)
            elif time.monotonic() >= self._next_purge:
                self._next_purge = time.monotonic() + PURGE_EVERY
                purge(People(database), self._limits, Clock(self._home))
            elif not self._is_closing:
                self._has_news.wait(PURGE_EVERY)

    def _write(self, database: Database, batch: list[Event]) -> None:
        keep(People(database), batch, self._limits)
        for event in batch:
            if self._waiting and self._waiting[0] is event:  # unless it has been pushed out
                self._waiting.popleft()
            self._stored(event)
        self._trouble(None)

"""Who is logged in, and who has failed to. Both are forgotten when the console restarts."""

import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from threading import Lock

IDLE_SECONDS = 30 * 60
LONGEST_SECONDS = 12 * 3600
MOST_SESSIONS = 100

FAILURES_WITHIN = 15 * 60  # seconds
FAILURES_FROM_ONE_ADDRESS = 5
FAILURES_FOR_ONE_NAME = 25  # more, so that one stranger cannot shut an admin out
MOST_FAILURES = 1000  # in all: after that, nobody gets a guess


@dataclass
class Session:
    secret: str  # the admin's password hash, so that a new password ends it
    csrf: str = field(default_factory=secrets.token_urlsafe)
    began: float = field(default_factory=lambda: time.monotonic())
    used: float = field(default_factory=lambda: time.monotonic())

    @property
    def is_live(self) -> bool:
        now = time.monotonic()
        return now - self.used < IDLE_SECONDS and now - self.began < LONGEST_SECONDS


class Sessions:
    def __init__(self) -> None:
        self.logging_in = (
            Lock()
        )  # one guess at a time: it bounds the memory, and makes counts exact
        self._sessions: dict[str, Session] = {}
        self._failures: deque[tuple[float, str, str]] = deque(maxlen=MOST_FAILURES)

    def begin(self, secret: str) -> str:
        """Gives the cookie's value."""
        live = [(cookie, one) for cookie, one in list(self._sessions.items()) if one.is_live]
        cookie = secrets.token_urlsafe()
        self._sessions = dict(live[-MOST_SESSIONS:]) | {cookie: Session(secret)}
        return cookie

    def find(self, cookie: str) -> Session | None:
        session = self._sessions.get(cookie)
        return session if session and session.is_live else None

    def end(self, cookie: str) -> None:
        self._sessions.pop(cookie, None)

    def is_throttled(self, address: str, name: str) -> bool:
        recent = [one for one in self._failures if time.monotonic() - one[0] < FAILURES_WITHIN]
        return (
            len(recent) == MOST_FAILURES
            or sum(one[1] == address for one in recent) >= FAILURES_FROM_ONE_ADDRESS
            or sum(one[2] == name for one in recent) >= FAILURES_FOR_ONE_NAME
        )

    def failed(self, address: str, name: str) -> None:
        self._failures.append((time.monotonic(), address, name))

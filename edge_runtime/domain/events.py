"""What the audit log holds. An event names people by their ID alone, and holds no image."""

from datetime import UTC, datetime
from enum import StrEnum
from uuid import uuid4

import msgspec

from edge_runtime.domain.clock import stamp


class Kind(StrEnum):
    GRANTED = "granted"
    REFUSED = "refused"
    IDENTIFIED = "identified"  # these two, where there is no door
    NOT_IDENTIFIED = "not identified"
    PAUSED = "paused"
    DURESS = "duress"

    UNLOCKED = "unlocked"
    LOCKED = "locked"
    OPENED = "opened"
    CLOSED = "closed"
    FORCED = "forced"
    HELD_OPEN = "held open"
    TAMPER = "tamper"
    TAMPER_ENDED = "tamper ended"
    FIRE = "fire"
    FIRE_ENDED = "fire ended"
    OUT_OF_TOUCH = "out of touch"

    STARTED = "started"
    STOPPED = "stopped"
    FAULT = "fault"
    RECOVERED = "recovered"

    ADDED = "added"
    ENROLLED = "enrolled"
    RENAMED = "renamed"
    EDITED = "edited"
    REMOVED = "removed"
    EXPORTED = "exported"
    RULES_CHANGED = "rules changed"
    SETTINGS_CHANGED = "settings changed"
    SITE_CHANGED = "site changed"
    CLOCK_SET = "clock set"
    MODEL_CHANGED = "model changed"
    MODEL_DECLINED = "model declined"
    CAMERA_LENT = "camera lent"
    BACKED_UP = "backed up"
    RESTORED = "restored"
    LOCKDOWN = "lockdown"
    LOCKDOWN_ENDED = "lockdown ended"
    ACCOUNT_CHANGED = "account changed"
    LOGGED_IN = "logged in"
    LOGIN_FAILED = "login failed"


SIGHTINGS = (Kind.GRANTED, Kind.IDENTIFIED)


class Event(msgspec.Struct, frozen=True):
    kind: str
    reason: str | None = None
    person_id: str | None = None
    author: str | None = None  # of a change; None for what the terminal saw
    time: str = msgspec.field(default_factory=lambda: stamp(datetime.now(UTC)))
    uuid: str | None = msgspec.field(default_factory=lambda: str(uuid4()))

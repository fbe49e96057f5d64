"""May this person pass now?"""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from enum import StrEnum

from edge_runtime.access.schedule import Schedule
from edge_runtime.domain.people import Person


class Refusal(StrEnum):
    NOT_RECOGNISED = "not recognised"
    UNKNOWN_CARD = "unknown card"
    NOBODY_NAMED = "a PIN, with no palm or card before it"
    WRONG_PIN = "wrong PIN"
    PIN_BLOCKED = "too many wrong PINs"
    PAUSED = "paused after repeated failures"
    TOO_SLOW = "no second factor in time"
    NO_SECOND_FACTOR = "a second factor is needed, and none is on record"
    CARD_ALONE = "a card alone does not open this door"
    NOT_FOR_DOORS = "this kind of model opens no door"
    LOCKDOWN = "lockdown"
    RESTORED = "restored from a backup, and not yet in touch with the site"
    OTHER_DOOR = "in no group for this door"
    SUSPENDED = "suspended"
    NO_GROUP = "in no group"
    NOT_YET_VALID = "not yet valid"
    EXPIRED = "no longer valid"
    OUT_OF_HOURS = "outside the schedule"
    HOLIDAY = "holiday"
    CLOCK = "time-limited, and the clock cannot be trusted"
    NO_TIME_ZONE = "time-limited, and no time zone is set"


@dataclass(frozen=True)
class Group:
    name: str
    schedule: Schedule | None = None  # None: at any time
    second_factor: bool = False
    doors: tuple[str, ...] = ()  # the site's terminals that it opens. None at all: every one.


def admitting_groups(
    person: Person,
    groups: Sequence[Group],
    now: datetime | Refusal,
    holidays: Container[date],
    door: str | None = None,
) -> list[Group] | Refusal:
    """Those of the person's groups that let them in. `now` is local, or why it is not known."""
    if person.suspended:
        return Refusal.SUSPENDED
    if not groups:
        return Refusal.NO_GROUP
    if not (groups := [group for group in groups if not group.doors or door in group.doors]):
        return Refusal.OTHER_DOOR
    untimed = [group for group in groups if not group.schedule]
    if isinstance(now, Refusal):
        return untimed if untimed and not (person.valid_from or person.valid_until) else now
    today = now.date().isoformat()
    if person.valid_from and today < person.valid_from:
        return Refusal.NOT_YET_VALID
    if person.valid_until and today > person.valid_until:
        return Refusal.EXPIRED
    timed = {group: group.schedule for group in groups if group.schedule}
    if open_now := untimed + [group for group in timed if timed[group].admits(now, holidays)]:
        return open_now
    is_holiday = any(schedule.days_running(now) for schedule in timed.values())
    return Refusal.HOLIDAY if is_holiday else Refusal.OUT_OF_HOURS

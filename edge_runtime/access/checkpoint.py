"""From palms, faces, cards and PINs to decisions: second factors, duress and pauses."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import StrEnum
from typing import Protocol

from edge_runtime.access.rules import Group, Refusal, admitting_groups
from edge_runtime.access.secrets import is_pin
from edge_runtime.domain.people import Person
from edge_runtime.domain.results import Result
from edge_runtime.domain.settings import AccessSettings

SECOND_FACTOR_SECONDS = 15
PASSING_SECONDS = 5
FAILURES_WITHIN = 60  # seconds
PIN_TRIES = 3
PIN_TRIES_WITHIN = 300

PALM, FACE, CARD, PIN = "palm", "face", "card", "PIN"


class Verdict(StrEnum):
    GRANTED = "granted"
    REFUSED = "refused"
    WAITING = "waiting"


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    reason: str
    person: Person | None = None
    is_duress: bool = False
    starts_pause: bool = False


class Directory(Protocol):
    def person(self, person_id: str) -> Person | None: ...
    def holder_of(self, card: str) -> Person | None: ...
    def pin_of(self, person_id: str) -> bytes | None: ...
    def groups_of(self, person_id: str) -> Sequence[Group]: ...
    def holidays(self) -> Container[date]: ...
    def is_locked_down(self) -> bool: ...
    def is_outdated(self) -> bool: ...
    def door(self) -> str | None: ...


@dataclass(frozen=True)
class _Attempt:
    person_id: str
    factors: tuple[str, ...]
    deadline: float


class Checkpoint:
    """`now` is always in seconds on a steady clock."""

    def __init__(
        self, settings: AccessSettings, local_time: Callable[[], datetime | Refusal]
    ) -> None:
        self._settings, self._local_time = settings, local_time
        self._attempt: _Attempt | None = None
        self._let_in = "", 0.0  # who was last, and until when they may linger
        self._failures: list[float] = []
        self._wrong_pins: dict[str, list[float]] = defaultdict(list)
        self._paused_until = -float("inf")

    def is_paused(self, now: float) -> bool:
        return now < self._paused_until

    def is_waiting(self, now: float) -> bool:
        return self._attempt is not None and now < self._attempt.deadline

    def is_bystander(self, person_id: str, now: float) -> bool:
        """Faces come into view unasked: behind someone else's attempt, or on the way in."""
        if self._attempt and self.is_waiting(now):
            return self._attempt.person_id != person_id
        return self._let_in[0] == person_id and now < self._let_in[1]

    def is_overdue(self, now: float) -> bool:
        return self._attempt is not None and not self.is_waiting(now)

    def shown(self, directory: Directory, factor: str, result: Result, now: float) -> Decision:
        """A palm or a face, matched or not."""
        person = directory.person(result.person_id) if result.person_id else None
        if self.is_paused(now):
            decision = Decision(Verdict.REFUSED, Refusal.PAUSED, person)
        elif person:
            decision = self._proved(directory, person, factor, now)
        else:
            decision = self._failed(Refusal.NOT_RECOGNISED, None, now)
        held = person.credentials if person else ()
        is_duress = any(one.duress and one.id == result.credential_id for one in held)
        return replace(decision, is_duress=is_duress)

    def entry(self, directory: Directory, digits: str, may_be_card: bool, now: float) -> Decision:
        """What the reader typed. Digits that came at a person's pace are never taken for a card."""
        if holder := directory.holder_of(digits) if may_be_card else None:
            return self._proved(directory, holder, CARD, now)
        attempt = self._attempt if self.is_waiting(now) else None
        if person := directory.person(attempt.person_id) if attempt else None:
            return self._pin(directory, person, digits, now)
        return self._failed(
            Refusal.UNKNOWN_CARD if may_be_card else Refusal.NOBODY_NAMED, None, now
        )

    def expire(self, directory: Directory, now: float) -> Decision | None:
        if not self._attempt or self.is_waiting(now):
            return None
        person_id, self._attempt = self._attempt.person_id, None
        return Decision(Verdict.REFUSED, Refusal.TOO_SLOW, directory.person(person_id))

    def _pin(self, directory: Directory, person: Person, digits: str, now: float) -> Decision:
        wrong = self._wrong_pins[person.id]
        wrong[:] = [then for then in wrong if now - then < PIN_TRIES_WITHIN]
        if len(wrong) >= PIN_TRIES:
            self._attempt = None
            return Decision(Verdict.REFUSED, Refusal.PIN_BLOCKED, person)
        if (hashed := directory.pin_of(person.id)) and is_pin(digits, hashed):
            wrong.clear()
            return self._proved(directory, person, PIN, now)
        wrong.append(now)
        self._attempt = None
        return self._failed(Refusal.WRONG_PIN, person, now)

    def _proved(self, directory: Directory, person: Person, factor: str, now: float) -> Decision:
        """The rules are read again for each factor, so a suspension holds at once."""
        attempt = self._attempt if self.is_waiting(now) else None
        earlier = attempt.factors if attempt and attempt.person_id == person.id else ()
        factors, self._attempt = tuple(dict.fromkeys([*earlier, factor])), None
        if directory.is_locked_down():
            return Decision(Verdict.REFUSED, Refusal.LOCKDOWN, person)
        if directory.is_outdated():
            return Decision(Verdict.REFUSED, Refusal.RESTORED, person)
        groups = admitting_groups(
            person,
            directory.groups_of(person.id),
            self._local_time(),
            directory.holidays(),
            directory.door(),
        )
        if isinstance(groups, Refusal):
            return Decision(Verdict.REFUSED, groups, person)
        needs_second = self._settings.second_factor or all(one.second_factor for one in groups)
        wanted = self._still_wanted(person, factors, needs_second)
        if isinstance(wanted, Refusal):
            return Decision(Verdict.REFUSED, wanted, person)
        if wanted:
            self._attempt = _Attempt(person.id, factors, now + SECOND_FACTOR_SECONDS)
            return Decision(Verdict.WAITING, " or ".join(wanted), person)
        self._failures.clear()
        self._let_in = person.id, now + PASSING_SECONDS
        return Decision(Verdict.GRANTED, " and ".join(factors), person)

    def _still_wanted(
        self, person: Person, factors: tuple[str, ...], needs_second: bool
    ) -> list[str] | Refusal:
        """Nothing, if these will do. Otherwise what could come next, or why nothing can."""
        cards = self._settings.cards_alone
        has_better = any(one.modality in (PALM, FACE) for one in person.credentials)
        card_will_do = cards == "everyone" or (cards == "without-palm" and not has_better)
        alone = {PALM: True, FACE: self._settings.face_alone, CARD: card_will_do}

        def will_do(given: set[str]) -> bool:
            if len(given) > 1:  # a photograph can pass for a face, so it takes another factor
                return FACE in given or any(map(alone.get, given))
            return not needs_second and any(map(alone.get, given))

        if will_do({*factors}):
            return []
        held = [PIN] * person.has_pin + [CARD] * bool(person.card)
        held += sorted({one.modality for one in person.credentials} & {PALM, FACE})
        if completing := [one for one in held if one not in factors and will_do({*factors, one})]:
            return completing
        is_only_card = factors == (CARD,) and not card_will_do
        return Refusal.CARD_ALONE if is_only_card else Refusal.NO_SECOND_FACTOR

    def _failed(self, refusal: Refusal, person: Person | None, now: float) -> Decision:
        if self.is_paused(now):  # or failing on and on would keep the door shut for good
            return Decision(Verdict.REFUSED, refusal, person)
        self._failures = [*(then for then in self._failures if now - then < FAILURES_WITHIN), now]
        if starts_pause := len(self._failures) >= self._settings.failures:
            self._failures, self._paused_until = [], now + self._settings.pause_seconds
        return Decision(Verdict.REFUSED, refusal, person, starts_pause=starts_pause)

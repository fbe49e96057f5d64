"""What the terminals of a site tell each other, and under which topics. See docs/site.md."""

from typing import Annotated

import msgspec

from edge_runtime.domain.events import Event
from edge_runtime.operations.errands import Answer, Errand
from edge_runtime.store.mirror import Id, RuleRows
from edge_runtime.store.site import Condition, Terminal

ROOT = "edgeid-site"
HEAD = f"{ROOT}/head"
PEOPLE = f"{ROOT}/people/"
TO = f"{ROOT}/to/"
FROM = f"{ROOT}/from/"  # then the terminal's ID, and: hello, report or head

MOST_EVENTS = 1000  # to a report
MOST_WANTED = 200


class Head(msgspec.Struct, frozen=True):
    """All that the site is, but for the people's records. It is retained, as each of those is."""

    version: int
    people: dict[Id, bytes]  # the digest of each one's record
    removed: frozenset[Id]  # for ever
    terminals: list[Terminal]
    rules: RuleRows

    @property
    def expelled(self) -> set[str]:
        return {one.id for one in self.terminals if one.is_expelled}

    def knows_all_of(self, other: "Head") -> bool:
        return self.removed >= other.removed and self.expelled >= other.expelled


class Hello(msgspec.Struct, frozen=True):
    exchange_key: Annotated[bytes, msgspec.Meta(min_length=32, max_length=32)]


class Report(msgspec.Struct, frozen=True):
    """Each side repeats the other's last nonce, so that nothing old can pass for new."""

    nonce: bytes
    echo: bytes
    condition: Condition
    events: Annotated[list[Event], msgspec.Meta(max_length=MOST_EVENTS)] = []
    wanted: Annotated[list[Id], msgspec.Meta(max_length=MOST_WANTED)] = []  # not on the broker
    errand: Errand | None = None


class Reply(msgspec.Struct, frozen=True):
    """It is retained, so that a follower finds its keys while the primary is away."""

    nonce: bytes
    echo: bytes
    keys: list[bytes]  # one more for each expulsion. None at all says: you are expelled.
    version: int | None  # None while the primary is recovering
    is_accepted: bool = False
    last_event: str | None = None
    answer: Answer | None = None

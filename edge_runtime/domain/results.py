"""What a presentation comes to."""

from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    MATCH = "match"
    NO_MATCH = "no_match"
    RETRY = "retry"
    ERROR = "error"  # only in batches, where one bad file must not stop the rest


class Hint(StrEnum):
    NO_HAND = "no hand"
    TOO_CLOSE = "too close"
    TOO_FAR = "too far"
    OFF_CENTRE = "off centre"
    TOO_DARK = "too dark"
    TOO_BRIGHT = "too bright"
    BLURRED = "blurred"
    NO_FACE = "no face"
    TURNED_AWAY = "turned away"
    SEVERAL_FACES = "several faces"
    NO_WALKER = "no walker"
    SHORT_WALK = "walk too short"
    TWO_WALKERS = "two walkers"
    FEW_VIEWS = "too few views"
    BLANK = "blank"
    UNLIT = "not lit by the lamp"


ADVICE = {
    Hint.NO_HAND: "show an open palm to the camera",
    Hint.TOO_CLOSE: "move back",
    Hint.TOO_FAR: "move closer",
    Hint.OFF_CENTRE: "move to the middle",
    Hint.TOO_DARK: "move closer, or add light",
    Hint.TOO_BRIGHT: "move back, or shorten the exposure",
    Hint.BLURRED: "hold still, or check the focus",
    Hint.NO_FACE: "look at the camera",
    Hint.TURNED_AWAY: "turn towards the camera",
    Hint.SEVERAL_FACES: "be alone in the picture",
    Hint.NO_WALKER: "walk past the camera, in view from head to foot",
    Hint.SHORT_WALK: "take several steps, in view from head to foot",
    Hint.TWO_WALKERS: "walk past alone",
    Hint.FEW_VIEWS: "give a folder or a video that shows it from several sides",
    Hint.BLANK: "the image shows nothing",
    Hint.UNLIT: "show a real hand, out of direct sunlight",
}


@dataclass(frozen=True)
class Retry:
    """A frame that cannot be judged, and what to do about it."""

    hint: Hint

    @property
    def is_empty(self) -> bool:
        return self.hint in (Hint.NO_HAND, Hint.NO_FACE, Hint.NO_WALKER, Hint.BLANK)


@dataclass(frozen=True)
class Candidate:
    """Someone who resembles the probe. The nearest person is not thereby a match."""

    person: str
    person_id: str
    score: float


@dataclass(frozen=True)
class Result:
    source: str | None
    outcome: Outcome
    person: str | None = None
    person_id: str | None = None
    score: float | None = None
    hint: Hint | None = None
    candidates: tuple[Candidate, ...] = ()
    error: str | None = None
    credential_id: str | None = None  # which of the person's palms matched

    def __bool__(self) -> bool:
        """True only for a match, so that `if recognizer.verify(...)` opens for nobody else."""
        return self.outcome is Outcome.MATCH

"""What a modality provides: a reader or a collector, an encoder and an index."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias, runtime_checkable

from edge_runtime.domain.arrays import Array, Arrays, Image
from edge_runtime.domain.keys import Keys
from edge_runtime.domain.results import Retry
from edge_runtime.domain.settings import FixedCrop

# Called as each stage ends, with the stage's name and a way to draw what it made, if any.
Recorder: TypeAlias = Callable[[str, Callable[[], Array] | None], None]


def unrecorded(stage: str, draw: Callable[[], Array] | None) -> None:
    """The recorder that keeps nothing."""


@dataclass(frozen=True)
class Traits:
    most_credentials: int  # how many one person can have: two palms, one face
    is_colour: bool  # it is given colour, where the source has any
    # How often an enrolment may take two people's images for one's. At 1, nothing is checked.
    mix_up_rate: float
    door_factor: str | None  # what it counts as at a door: a palm, a face, or nothing
    kept: int = 5  # samples of one credential, from one enrolment


@dataclass(frozen=True)
class Framing:
    """Where the subject is in a frame. By default it must be searched for."""

    cropped: bool = False
    crop: FixedCrop | None = None


@dataclass(frozen=True)
class Sample:
    """What is kept of a presentation, so that a later model can make a template of it."""

    arrays: Arrays  # always with an `image` that people can look at
    side: str | None = None
    outline: tuple[complex, ...] = ()  # its corners, unless it is all of the frame. Not stored.
    has_rival: bool = False  # someone else is as prominent in the frame. Not stored.

    @property
    def region(self) -> tuple[slice, ...]:
        """An upright part of the frame that lies inside the outline at any turn."""
        if not self.outline:
            return ()
        middle = sum(self.outline) / len(self.outline)
        reach = abs(self.outline[0] - middle) / 2
        return tuple(
            slice(max(0, round(at - reach)), round(at + reach)) for at in (middle.imag, middle.real)
        )


@dataclass(frozen=True)
class Template:
    key: Array  # a small `int8` vector: every key stays in memory
    detail: Arrays  # large: read only for the shortlist

    @property
    def dirt(self) -> float | None:
        """How dirty the camera's window looked, if the model can tell."""
        return float(self.detail["dirt"]) if "dirt" in self.detail else None


@dataclass(frozen=True)
class Capture:
    sample: Sample
    template: Template


class Entry(NamedTuple):
    """What a gallery keeps in memory of one template."""

    template_id: int
    person_id: str
    key: Array


class Reader(Protocol):
    def feed(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        """Find the subject in one frame."""


class Collector(Protocol):
    """Makes one sample of many frames, in constant memory."""

    @property
    def is_full(self) -> bool:
        """More frames would add little, so a live loop need not wait for them."""

    def feed(self, frame: Image, record: Recorder = unrecorded) -> Retry | None:
        """Take the next frame, or say why not."""

    def take(self, record: Recorder = unrecorded) -> Capture | Retry:
        """What the frames since the last call come to."""


class Index(Protocol):
    @property
    def scores_cosines(self) -> bool:
        """Such scores crowd against 1, which a calibration must know."""

    @property
    def shortlist(self) -> int:
        """How many of the templates that rank best are worth scoring."""

    def rank(self, probe: Template, keys: Keys) -> Array:
        """A rough likeness to each of the keys, good enough to draw up a shortlist."""

    def score(
        self, probe: Template, references: Sequence[Template], record: Recorder = unrecorded
    ) -> Array:
        """The likeness to each reference, from 0 to 1. Each depends on that pair alone."""


@runtime_checkable
class SetIndex(Protocol):
    """An index that can also take one person's templates together."""

    def score_set(self, probe: Template, references: Sequence[Template]) -> float: ...


class Sampler(Protocol):
    """The part of a modality that finds its subject and judges it, whichever model describes it."""

    @property
    def traits(self) -> Traits: ...

    def reader(self, framing: Framing) -> Reader: ...

    def picture(self, sample: Sample, record: Recorder = unrecorded) -> Image | Retry:
        """What a plain embedding model is shown of the sample, if the sample is good enough."""


class Encoder(Protocol):
    @property
    def traits(self) -> Traits: ...

    @property
    def index(self) -> Index: ...

    def encode(self, sample: Sample, record: Recorder = unrecorded) -> Template | Retry: ...


class Modality(Sampler, Encoder, Protocol):
    """One frame makes a sample."""


@runtime_checkable
class SetModality(Encoder, Protocol):
    """Many frames make a sample: a video, or a folder of images, is one input."""

    def collector(self, framing: Framing) -> Collector: ...


class Crowd(Protocol):
    """Numbered synthetic subjects."""

    def photographs(
        self, person: int, shots: Iterable[int], *, cropped: bool = False
    ) -> list[Image]: ...

    def shifted(self, template: Template, number: int) -> Template | None:
        """A stranger's, made far faster than by drawing one. None if this model allows none."""

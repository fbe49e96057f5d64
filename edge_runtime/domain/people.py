"""People and what they are recognised by."""

import unicodedata
from dataclasses import dataclass

from edge_runtime.domain.errors import PersonError

LONGEST_NAME = 200


@dataclass(frozen=True)
class Credential:
    """One palm, say. `side` is None where the images could not show it."""

    id: str
    modality: str
    side: str | None
    samples: int
    duress: bool = False  # it opens as any other does, and raises a silent alarm


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    enrolled: str  # ISO 8601, UTC
    credentials: tuple[Credential, ...]
    groups: tuple[str, ...] = ()
    valid_from: str | None = None  # ISO 8601 dates at the site, both included
    valid_until: str | None = None
    suspended: bool = False
    card: str | None = None
    has_pin: bool = False
    consent: str | None = None

    @property
    def pairs(self) -> list[Credential]:
        """Those of which they have two, and so can spare one for duress."""
        kinds = [one.modality for one in self.credentials]
        return [one for one in self.credentials if kinds.count(one.modality) > 1]


def tidy_name(name: str) -> str:
    """The name as it is stored: in one Unicode form, with single spaces."""
    if not isinstance(name, str):
        raise PersonError(f"A name is text, not {type(name).__name__}.")
    tidy = unicodedata.normalize("NFC", " ".join(name.split()))
    kinds = set(map(unicodedata.category, tidy))
    if len(tidy) > LONGEST_NAME or kinds & {"Cc", "Cs"} or kinds <= {"Cf", "Zs"}:
        raise PersonError(
            f"{name[:40]!r} cannot be a name: use 1 to {LONGEST_NAME} printable characters."
        )
    return tidy


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return unicodedata.normalize("NFKC", tidy_name(name)).casefold()


def headcount(number: int) -> str:
    return "1 person" if number == 1 else f"{number:,} people"

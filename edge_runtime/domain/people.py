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


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    enrolled: str  # ISO 8601, UTC
    credentials: tuple[Credential, ...]


def tidy_name(name: str) -> str:
    """The name as it is stored: in one Unicode form, with single spaces."""
    tidy = unicodedata.normalize("NFC", " ".join(name.split()))
    is_printable = not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in tidy)
    if not (0 < len(tidy) <= LONGEST_NAME and is_printable):
        raise PersonError(
            f"{name[:40]!r} cannot be a name: use 1 to {LONGEST_NAME} printable characters."
        )
    return tidy


def name_key(name: str) -> str:
    """What two spellings of one name have in common."""
    return unicodedata.normalize("NFKC", tidy_name(name)).casefold()

"""How long work shows its progress."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

# Wraps long work, given its name and its length, as tqdm does.
Progress: TypeAlias = Callable[[Iterable[Any], str, int], Iterable[Any]]


def no_progress(work: Iterable[Any], name: str, length: int) -> Iterable[Any]:
    return work

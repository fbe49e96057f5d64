"""Everyone's keys in memory: shortlist by key, then score the shortlist in detail."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Entry, Index, Recorder, Template, unrecorded

SHORTLIST = 4  # templates: one person's best two, and rivals
PER_PERSON = 2
CACHED_DETAILS = 1024  # about 10 MB of palms


@dataclass(frozen=True)
class Search:
    """The best score of each shortlisted person, highest first."""

    scores: dict[str, float]
    comparisons: int  # how many templates the probe had a chance with
    claimed: str | None = None  # in verification, the only person who may match
    templates: dict[str, int] = field(default_factory=dict)  # which gave each score

    @property
    def nearest(self) -> str | None:
        return self.claimed or next(iter(self.scores), None)


class Gallery:
    def __init__(self, index: Index, fetch: Callable[[int], Template]) -> None:
        self._index = index
        self._fetch = lru_cache(CACHED_DETAILS)(fetch)
        self._ids: list[int] = []
        self._owners: list[str] = []
        self._keys: Array = np.empty((0, 0), np.int8)

    def update(self, changed: Collection[str], entries: Sequence[Entry]) -> None:
        """Forget the `changed` people, then learn `entries`."""
        kept = [row for row, owner in enumerate(self._owners) if owner not in changed]
        keys = [self._keys if len(kept) == len(self._ids) else self._keys[kept]] if kept else []
        if len(kept) < len(self._ids):
            self._fetch.cache_clear()
        keys += [entry.key[None] for entry in entries]
        self._keys = np.concatenate(keys) if keys else self._keys[:0].copy()
        self._ids = [self._ids[row] for row in kept] + [entry.template_id for entry in entries]
        self._owners = [self._owners[row] for row in kept] + [entry.person_id for entry in entries]

    def search(
        self,
        probe: Template,
        people: int = 2,
        claimed: str | None = None,
        record: Recorder = unrecorded,
        without: int | None = None,
    ) -> Search:
        """Score at least `people` people, and every template of the `claimed` one.

        A probe that is itself in the gallery is searched for `without` its own template.
        """
        if self._ids in ([], [without]):
            return Search({}, 0, claimed)
        own = [row for row, owner in enumerate(self._owners) if owner == claimed] if claimed else []
        rows = sorted({*own, *self._shortlist(probe, people, without)})
        record("shortlist", None)
        scores = self._index.score(probe, [self._fetch(self._ids[row]) for row in rows], record)
        best: dict[str, float] = {}
        templates: dict[str, int] = {}
        for score, row in sorted(zip(scores.tolist(), rows, strict=True), reverse=True):
            best.setdefault(self._owners[row], score)
            templates.setdefault(self._owners[row], self._ids[row])
        return Search(best, len(own if claimed else self._ids), claimed, templates)

    def _shortlist(self, probe: Template, people: int, without: int | None) -> list[int]:
        rows: list[int] = []
        taken: Counter[str] = Counter()
        for row in _best_first(self._index.rank(probe, self._keys)):
            owner = self._owners[row]
            allowed = PER_PERSON if len(rows) < SHORTLIST else 1
            if taken[owner] < allowed and self._ids[row] != without:
                taken[owner] += 1
                rows.append(row)
            if len(rows) >= SHORTLIST and len(taken) >= people:
                break
        return rows


def _best_first(likeness: Array) -> Iterator[int]:
    """Rows in order, found one at a time: the first few are nearly always enough."""
    left = likeness.astype(np.float32)
    for _ in range(len(left)):
        row = int(left.argmax())
        left[row] = -np.inf
        yield row

"""Everyone's keys in memory: shortlist by key, then score the shortlist in detail."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.keys import Keys
from edge_runtime.domain.modality import Entry, Index, Recorder, SetIndex, Template, unrecorded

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
        self._index, self._sets = index, index if isinstance(index, SetIndex) else None
        self._fetch = lru_cache(CACHED_DETAILS)(fetch)
        self._ids: list[int] = []
        self._owners: list[str] = []
        self._rows: dict[str, list[int]] = {}
        self._keys = Keys()

    def __len__(self) -> int:
        return len(self._ids)

    def update(self, changed: Iterable[str], entries: Iterable[Entry]) -> None:
        """Forget the `changed` people, then learn `entries`. Nobody else's rows are copied."""
        for owner in changed:
            for row in sorted(self._rows.pop(owner, ()), reverse=True):
                self._remove(row)
        for template_id, owner, key in entries:
            row, owner = len(self._ids), sys.intern(owner)
            self._keys.append(key)
            self._ids.append(template_id)
            self._owners.append(owner)
            self._rows.setdefault(owner, []).append(row)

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
        own = self._rows.get(claimed or "", [])
        rows = sorted({*own, *self._shortlist(probe, people, without)})
        record("shortlist", None)
        scores = self._index.score(probe, [self._fetch(self._ids[row]) for row in rows], record)
        best: dict[str, float] = {}
        templates: dict[str, int] = {}
        for score, row in sorted(zip(scores.tolist(), rows, strict=True), reverse=True):
            best.setdefault(self._owners[row], score)
            templates.setdefault(self._owners[row], self._ids[row])
        if self._sets:
            for owner, score in best.items():
                ids = [self._ids[row] for row in self._rows[owner] if self._ids[row] != without]
                best[owner] = max(score, self._sets.score_set(probe, [*map(self._fetch, ids)]))
            best = dict(sorted(best.items(), key=lambda item: -item[1]))
        return Search(best, len(own if claimed else self._ids), claimed, templates)

    def _remove(self, row: int) -> None:
        """The last row takes its place."""
        last, template_id, owner = len(self._ids) - 1, self._ids.pop(), self._owners.pop()
        if row != last:
            self._ids[row], self._owners[row] = template_id, owner
            self._rows[owner][self._rows[owner].index(last)] = row
        self._keys.remove(row)
        self._fetch.cache_clear()

    def _shortlist(self, probe: Template, people: int, without: int | None) -> list[int]:
        rows: list[int] = []
        taken, length = Counter[str](), self._index.shortlist
        for row in _best_first(self._index.rank(probe, self._keys)):
            owner = self._owners[row]
            allowed = (length + 1) // 2 if len(rows) < length else 1
            if taken[owner] < allowed and self._ids[row] != without:
                taken[owner] += 1
                rows.append(row)
            if len(rows) >= length and len(taken) >= people:
                break
        return rows


def _best_first(likeness: Array) -> Iterator[int]:
    """Rows in order, found one at a time: the first few are nearly always enough.

    It uses up `likeness`.
    """
    left = likeness.astype(np.float32, copy=False)
    for _ in range(len(left)):
        row = int(left.argmax())
        left[row] = -np.inf
        yield row

"""Score every probe against every reference, and put every probe before a door."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.cores import Mapper
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Entry, Template
from edge_runtime.domain.progress import Progress, no_progress
from edge_runtime.evaluation.dataset import Acquired, Item
from edge_runtime.evaluation.metrics import Comparisons, Rate
from edge_runtime.matching.decision import Evidence
from edge_runtime.matching.gallery import Gallery
from edge_runtime.pipeline import Pipeline

MOST_PAIRS = 100_000_000


@dataclass(frozen=True)
class OpenSet:
    """One frame each, at the default threshold. A retry counts as a miss."""

    missed: Rate  # FNIR
    strangers_accepted: Rate  # FPIR
    wrong_person: Rate


@dataclass(frozen=True)
class Evaluation:
    acquired: Sequence[Acquired]
    probes: list[Item]  # the usable ones
    references: list[Item]
    scores: Array  # probes x references; NaN where they are the same file
    open_set: OpenSet | None  # None for a model with no calibration
    scores_cosines: bool

    @property
    def failure_to_acquire(self) -> Rate:
        return Rate(sum(one.template is None for one in self.acquired), len(self.acquired))

    @cached_property
    def is_genuine(self) -> Array:
        identities = np.array([item.identity for item in self.references])
        return np.array([identities == item.identity for item in self.probes])

    @cached_property
    def comparisons(self) -> Comparisons:
        _, subjects = np.unique([item.identity for item in self.probes], return_inverse=True)
        scored = ~np.isnan(self.scores)
        subjects = np.broadcast_to(subjects[:, None].astype(np.int32), scored.shape)
        return Comparisons(self.scores[scored], self.is_genuine[scored], subjects[scored])

    @property
    def rank_one(self) -> Rate:
        scores = np.nan_to_num(self.scores, nan=-1)
        own = np.where(self.is_genuine, scores, -1).max(axis=1)
        others = np.where(self.is_genuine, -1, scores).max(axis=1)
        return Rate(int((own > others).sum()), int((own >= 0).sum()))

    def pairs(self) -> Iterator[tuple[Item, Item, float]]:
        for probe, row in zip(self.probes, self.scores, strict=True):
            for reference, score in zip(self.references, row.tolist(), strict=True):
                if probe != reference:
                    yield probe, reference, score


def evaluate(
    pipeline: Pipeline,
    acquired: Sequence[Acquired],
    progress: Progress = no_progress,
    mapper: Mapper = map,
) -> Evaluation:
    templates = {one.item: one.template for one in acquired if one.template}
    probes = [item for item in templates if item.is_probe]
    references = [item for item in templates if item.is_reference]
    _check_pairs(acquired, probes, references)
    scoring = partial(_scores, pipeline, [templates[item] for item in references])
    rows = mapper(scoring, [templates[item] for item in probes])
    scores = np.empty((len(probes), len(references)), np.float32)
    columns = {item: column for column, item in enumerate(references)}
    for probe, own, row in zip(
        probes, scores, progress(rows, "comparing", len(probes)), strict=True
    ):
        own[:] = row
        if probe.is_reference:
            own[columns[probe]] = np.nan
    can_decide = pipeline.bundle.manifest.calibration is not None
    open_set = _open_set(pipeline, acquired, progress, mapper) if can_decide else None
    return Evaluation(
        acquired, probes, references, scores, open_set, pipeline.modality.index.scores_cosines
    )


def _scores(pipeline: Pipeline, references: list[Template], probe: Template) -> Array:
    return pipeline.modality.index.score(probe, references)


def _check_pairs(acquired: Sequence[Acquired], probes: list[Item], references: list[Item]) -> None:
    if len(probes) * len(references) > MOST_PAIRS:
        raise InputError(f"That is over {MOST_PAIRS:,} pairs. Evaluate a part of the folder.")
    enrolled = Counter(item.identity for item in references)
    has_genuine = any(enrolled[probe.identity] > probe.is_reference for probe in probes)
    has_impostor = any(enrolled[probe.identity] < len(references) for probe in probes)
    if not (has_genuine and has_impostor):
        refusals = Counter(one.refusal for one in acquired if one.refusal).most_common(1)
        causes = "".join(f" {count} gave: {cause}." for cause, count in refusals)
        raise InputError(
            f"Too few usable images: it takes two identities, and two images of one.{causes} "
            "Use --cropped for crops, and only for crops."
        )


def _open_set(
    pipeline: Pipeline, acquired: Sequence[Acquired], progress: Progress, mapper: Mapper
) -> OpenSet:
    """Every other identity is enrolled and the rest are strangers; then the reverse."""
    references = {
        one.item: one.template for one in acquired if one.item.is_reference and one.template
    }
    identities = sorted({one.item.identity for one in acquired if one.item.is_reference})
    halves = [set(identities[0::2]), set(identities[1::2])]
    probes = [one for one in acquired if one.item.is_probe]
    known, strangers = [], []
    for half in halves:
        door = _Door(
            pipeline, {item: one for item, one in references.items() if item.identity in half}
        )
        answers = progress(mapper(door.answer, probes), "identifying", len(probes))
        for probe, answer in zip(probes, answers, strict=True):
            if probe.item.identity in half:
                known.append((probe.item.identity, answer))
            else:
                strangers.append(answer)
    return OpenSet(
        Rate(sum(answer != truth for truth, answer in known), len(known)),
        Rate(sum(answer is not None for answer in strangers), len(strangers)),
        Rate(sum(answer not in (truth, None) for truth, answer in known), len(known)),
    )


class _Door:
    """The gallery and the decision of a real door, over references held in memory."""

    def __init__(self, pipeline: Pipeline, references: dict[Item, Template]) -> None:
        self._pipeline, self._references = pipeline, references
        self._rows = {item: row for row, item in enumerate(references)}
        templates = list(references.values())
        self._gallery = Gallery(pipeline.modality.index, templates.__getitem__)
        entries = (
            Entry(row, item.identity, templates[row].key) for item, row in self._rows.items()
        )
        self._gallery.update((), entries)

    def __reduce__(self) -> tuple[object, ...]:
        return _Door, (self._pipeline, self._references)

    def answer(self, probe: Acquired) -> str | None:
        if not probe.template:
            return None
        search = self._gallery.search(probe.template, without=self._rows.get(probe.item))
        return Evidence(self._pipeline.policy).add(search)

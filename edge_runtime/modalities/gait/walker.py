"""Follow one walker through the frames, and sum up their silhouettes as they come."""

from dataclasses import dataclass, field, replace

import numpy as np

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.modality import (
    Capture,
    Recorder,
    Sample,
    unrecorded,
)
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.modalities.embedding.index import vector_template
from edge_runtime.modalities.gait.describers import Describer
from edge_runtime.modalities.gait.figures import Figure, figures_in
from edge_runtime.modalities.gait.scene import Scene, ready_mask, reduced
from edge_runtime.modalities.gait.silhouette import (
    HEIGHT,
    is_standard,
    packed,
    resized,
    standardised,
    unpacked,
)

OPENING_FRAMES = 45
FEWEST_FRAMES = 15
KEPT_FRAMES = 150  # for a later model: five strides of each leg
RIVAL_FRAMES = 8  # with someone else in them, before the walk is refused
LONGEST_STEP = 0.6  # of the walker's height, between sightings: farther off, it is someone else
MOST_GROWTH = 0.25
LEAST_SWING = 0.1  # of the outline moves in a walk. Less is someone standing.
SHOWN = 12


@dataclass
class Walk:
    summary: Array | None = None
    kept: list[Array] = field(default_factory=list)  # the first silhouettes, packed
    last: Figure | None = None
    rivals: int = 0  # frames


class Walker:
    def __init__(self, describer: Describer) -> None:
        self._describer, self._walk, self._has_walker = describer, Walk(), False
        self._scene: Scene | None = None
        self._opening: list[Image] = []  # the first frames wait here until the scene is known
        self._shape: tuple[int, ...] = ()

    @property
    def is_full(self) -> bool:
        return len(self._walk.kept) == KEPT_FRAMES

    def feed(self, frame: Image, record: Recorder = unrecorded) -> Retry | None:
        if (mask := ready_mask(frame)) is not None:
            return self._add(
                resized(mask, HEIGHT) if is_standard(mask) else self._cut_out(mask), record
            )
        if (small := reduced(frame)).shape != self._shape:
            self._scene, self._opening, self._shape = None, [], small.shape
        if self._scene:
            return self._add(self._cut_out(*self._scene.watch(small, self._has_walker)), record)
        self._opening.append(small)
        return self._open(record) if len(self._opening) == OPENING_FRAMES else Retry(Hint.NO_WALKER)

    def take(self, record: Recorder = unrecorded) -> Capture | Retry:
        if self._opening:
            self._open(record)
        walk, self._walk = self._walk, Walk()
        if walk.rivals >= RIVAL_FRAMES:
            return Retry(Hint.TWO_WALKERS)
        if walk.summary is None or len(walk.kept) < FEWEST_FRAMES:
            return Retry(
                Hint.SHORT_WALK if walk.last or walk.kept or walk.rivals else Hint.NO_WALKER
            )
        silhouettes = unpacked(bits := np.stack(walk.kept))
        energy = silhouettes.mean(axis=0, dtype=np.float32)
        record("silhouettes", lambda: 255 * np.hstack(list(silhouettes[:: -(-len(bits) // SHOWN)])))
        record("energy", lambda: (255 * energy).astype(np.uint8))
        if np.sum((energy > 0.1) & (energy < 0.9)) < LEAST_SWING * np.sum(energy > 0.1):
            return Retry(Hint.SHORT_WALK)
        sample = Sample({"image": (255 * energy).astype(np.uint8), "silhouettes": bits})
        template = vector_template(self._describer.vector(walk.summary))
        record("sum up", None)
        return Capture(sample, template)

    def _open(self, record: Recorder) -> Retry | None:
        opening, self._opening = self._opening, []
        self._scene = scene = Scene(opening)
        outcomes = [self._add(self._cut_out(*scene.watch(one, True)), record) for one in opening]
        return outcomes[-1]

    def _cut_out(self, mask: Image, stirring: Image | None = None) -> Image | Hint:
        figures = figures_in(mask, stirring)
        self._has_walker = bool(figures)
        if not figures:
            return Hint.NO_WALKER
        hint = self._follow(figures, is_filmed=stirring is not None)
        return hint or standardised(figures[0].body)

    def _add(self, silhouette: Image | Hint, record: Recorder) -> Retry | None:
        record("segment", None)
        if isinstance(silhouette, Hint):
            return Retry(silhouette)
        self._walk.summary = self._describer.fold(self._walk.summary, silhouette)
        if not self.is_full:
            self._walk.kept.append(packed(silhouette))
        record("describe", None)
        return None

    def _follow(self, figures: list[Figure], *, is_filmed: bool) -> Hint | None:
        """Why the largest figure is not the walker's next silhouette, if it is not."""
        walk, figure = self._walk, figures[0]
        last = walk.last if is_filmed and walk.last else figure  # silhouettes may be in any order
        is_near = abs(figure.middle - last.middle) <= LONGEST_STEP * len(last.body)
        is_as_tall = abs(len(figure.body) / len(last.body) - 1) <= MOST_GROWTH
        is_established = len(walk.kept) >= RIVAL_FRAMES
        if len(figures) > 1 or (is_established and not is_near):
            walk.rivals += 1
            return Hint.TWO_WALKERS
        if is_established and not is_as_tall:  # a part is hidden, or looks like the background
            walk.last = replace(last, middle=figure.middle)
            return Hint.OFF_CENTRE
        if not (is_near and is_as_tall):  # what came before was a stray limb
            walk.summary, walk.kept = None, []
        walk.last = figure
        return None if figure.is_whole else Hint.OFF_CENTRE

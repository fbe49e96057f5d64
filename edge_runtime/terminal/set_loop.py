"""The loop for modalities that need many frames: gather a presentation, then decide once."""

from collections.abc import Iterator

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.modality import Capture, Template
from edge_runtime.domain.results import Hint, Result, Retry
from edge_runtime.pipeline import Pipeline
from edge_runtime.registry import Registry

GONE_AFTER = 1.0  # seconds: a walker may be lost for a few frames
LONGEST_SECONDS = 60.0


class Following:
    """Cuts a stream into presentations. Each ends when its subject leaves or enough is seen."""

    def __init__(self, pipeline: Pipeline) -> None:
        assert pipeline.sets
        self.pipeline, self._collector = pipeline, pipeline.sets.collector(pipeline.framing)
        self.hint: Hint | None = None
        self.start: float | None = None  # of the presentation under way
        self._empty_for = GONE_AFTER

    @property
    def is_deserted(self) -> bool:
        return self._empty_for >= GONE_AFTER

    def feed(self, frame: Frame) -> Capture | Retry | None:
        retry = self._collector.feed(frame.image)
        if retry and retry.is_empty:
            self._empty_for, self.hint = self._empty_for + frame.duration, None
        else:
            self._empty_for, self.hint = 0, retry.hint if retry else None
            self.start = frame.start if self.start is None else self.start
        if self.start is None:
            return None
        is_overdue = frame.start - self.start >= LONGEST_SECONDS
        return self.finish() if self.is_deserted or is_overdue or self._collector.is_full else None

    def finish(self) -> Capture | Retry | None:
        outcome, self.start = self._collector.take(), None
        return None if isinstance(outcome, Retry) and outcome.is_empty else outcome


class SetLoop:
    template: Template | None = None

    def __init__(self, registry: Registry) -> None:
        self._registry, self._following = registry, Following(registry.pipeline)
        self._source = ""
        self._last: Result | None = None  # said of the subject that is still in view

    @property
    def pipeline(self) -> Pipeline:
        return self._registry.pipeline

    @property
    def hint(self) -> Hint | None:
        return self._following.hint

    @property
    def has_subject(self) -> bool:
        return self._following.start is not None and self._last is None

    is_deciding = has_subject

    def abandon(self) -> None:
        self._following, self._last = Following(self.pipeline), None

    def feed(self, frame: Frame) -> Iterator[Result]:
        self._source = frame.source
        yield from self._answer(self._following.feed(frame))
        if self._following.is_deserted:
            self._last = None

    def finish(self) -> Iterator[Result]:
        yield from self._answer(self._following.finish())

    def _answer(self, capture: Capture | Retry | None) -> Iterator[Result]:
        """Of a subject that stays, nothing more is said unless someone else is recognised."""
        if capture is None:
            return
        result = self._registry.decide(capture, self._source)
        if self._following.pipeline is not self.pipeline:
            self.abandon()
        if self._last is None or (result and result.person_id != self._last.person_id):
            self._last = result
            yield result

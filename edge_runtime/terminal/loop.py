"""Turn a stream of frames into one decision for each presentation."""

from collections import Counter
from collections.abc import Iterable, Iterator

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import ModelChangedError
from edge_runtime.domain.modality import Capture, Template
from edge_runtime.domain.results import Hint, Outcome, Result, Retry
from edge_runtime.matching.decision import Evidence
from edge_runtime.pipeline import Pipeline
from edge_runtime.registry import Registry
from edge_runtime.terminal.gate import Gate
from edge_runtime.terminal.sight import Meter, see, unmetered

LOOKS = 30  # searches that one presentation may have; the false-match rate is shared among them
LOOK_INTERVAL = 0.06  # seconds: the looks then last two seconds, time for a hand to settle
GONE_AFTER = 0.15  # seconds of empty frames that end a presentation
HINT_AFTER = 2.0  # seconds of unusable frames before the answer is `retry`
SAME_RATE = 1e-3  # how often a new hand may be taken for the last one, and so get no answer


class Presentation:
    """One hand's time before the camera."""

    def __init__(self, evidence: Evidence, start: float) -> None:
        self.evidence = evidence
        self.start = start
        self.next_look = start
        self.template: Template | None = None  # of the latest look
        self.miss: Result | None = None  # the best look that did not match
        self.hints: Counter[Hint] = Counter()
        self.source = ""
        self.answer: Outcome | None = None

    def conclude(self) -> Iterator[Result]:
        """Answer with what there is, unless an answer has been given."""
        if self.miss is not None and self.answer in (None, Outcome.RETRY):
            self.answer = Outcome.NO_MATCH
            yield self.miss
        elif self.hints and self.answer is None:
            self.answer = Outcome.RETRY
            yield Result(self.source, Outcome.RETRY, hint=self.hints.most_common(1)[0][0])


class Loop:
    def __init__(
        self,
        registry: Registry,
        *,
        claimed: str | None = None,
        top: int = 0,
        meter: Meter = unmetered,
    ) -> None:
        self._registry, self._claimed, self._top = registry, claimed, top
        self._gate, self._meter = Gate(), meter
        self.hint: Hint | None = None  # for whoever is before the camera now
        self._current: Presentation | None = None
        self._empty_for = 0.0
        self._in_view: str | None = None  # who was matched last, and has not been seen to leave

    @property
    def pipeline(self) -> Pipeline:
        return self._registry.pipeline

    @property
    def has_subject(self) -> bool:
        return self._current is not None

    @property
    def is_deciding(self) -> bool:
        return self._current is not None and self._current.answer is None

    @property
    def template(self) -> Template | None:
        return self._current.template if self._current else None

    def abandon(self) -> None:
        """Drop the presentation unanswered: its camera has failed, or its model has changed."""
        self._current = self.hint = None

    def run(self, frames: Iterable[Frame]) -> Iterator[Result]:
        for frame in frames:
            yield from self.feed(frame)
        yield from self.finish()

    def feed(self, frame: Frame) -> Iterator[Result]:
        if self._current and frame.start < self._current.next_look:
            return
        # Not during a presentation: a hand missed once would be taken for the empty scene.
        if not self._current and self._gate.is_still_empty(frame):
            return
        capture = see(self.pipeline, frame, self._meter)
        self.hint = capture.hint if isinstance(capture, Retry) and not capture.is_empty else None
        if isinstance(capture, Capture):
            try:
                yield from self._look(frame, capture.template)
            except ModelChangedError:
                if not self._registry.follow():
                    raise
                self.abandon()
                yield from self.feed(frame)
        elif capture.is_empty:
            self._gate.found_empty(frame)
            yield from self._nobody(frame)
        else:
            yield from self._unusable(frame, capture)

    def finish(self) -> Iterator[Result]:
        ended, self._current = self._current, None
        if ended:
            yield from ended.conclude()
            if ended.answer is Outcome.NO_MATCH:
                self._in_view = None

    def _nobody(self, frame: Frame) -> Iterator[Result]:
        self._empty_for += frame.duration
        if self._empty_for >= GONE_AFTER:
            self._in_view = None
            yield from self.finish()

    def _unusable(self, frame: Frame, retry: Retry) -> Iterator[Result]:
        presentation = self._present(frame)
        presentation.hints[retry.hint] += 1
        if not presentation.template and frame.start - presentation.start >= HINT_AFTER:
            yield from presentation.conclude()

    def _look(self, frame: Frame, template: Template) -> Iterator[Result]:
        if self._is_another_hand(template):
            yield from self.finish()
        presentation = self._present(frame)
        presentation.template, presentation.next_look = template, frame.start + LOOK_INTERVAL
        if presentation.answer in (Outcome.MATCH, Outcome.NO_MATCH):
            return
        result = self._registry.judge(
            template, frame.source, presentation.evidence, claimed=self._claimed, top=self._top
        )
        if result.outcome is Outcome.MATCH:
            presentation.answer = Outcome.MATCH
            if result.person_id != self._in_view:  # else a sharp movement passed for a new hand
                yield result
            self._in_view = result.person_id
            return
        if presentation.miss is None or (result.score or 0) > (presentation.miss.score or 0):
            presentation.miss = result
        if not presentation.evidence.looks_left:
            yield from presentation.conclude()

    def _is_another_hand(self, template: Template) -> bool:
        """Hands can change with no empty frame between them."""
        if not (self._current and self._current.template):
            return False
        [score] = self.pipeline.modality.index.score(template, [self._current.template])
        return bool(score < self.pipeline.policy.calibration.threshold(SAME_RATE))

    def _present(self, frame: Frame) -> Presentation:
        self._empty_for = 0
        if not self._current:
            evidence = Evidence(self.pipeline.policy, LOOKS)
            self._current = Presentation(evidence, frame.start)
        self._current.source = frame.source
        return self._current

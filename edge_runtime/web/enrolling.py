"""One enrolment at the terminal's camera: record a palm, save it on consent, then try it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from enum import StrEnum
from itertools import dropwhile, takewhile
from threading import Event, Thread, Timer

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.author import author
from edge_runtime.domain.errors import EdgeIdError, EnrolmentError
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.people import Person
from edge_runtime.pipeline import Pipeline
from edge_runtime.recognizer import Recognizer
from edge_runtime.service.borrowing import borrowed_frames
from edge_runtime.terminal.live import RECORD_SECONDS, one_presentation, one_set
from edge_runtime.terminal.sight import see
from edge_runtime.web.office import Office

SAMPLES = 12
FEWEST_SAMPLES = 3
FORGET_AFTER = 300  # seconds: a palm that nobody consented for is not kept


class Step(StrEnum):
    RECORDING = "recording"
    RECORDED = "recorded"
    LIFTING = "lifting"
    TESTING = "testing"
    MATCHED = "matched"
    NOT_MATCHED = "not matched"
    FAILED = "failed"


class LiveEnrolment:
    """The door opens for no palm while it records or tests."""

    def __init__(self, office: Office, model: str | None) -> None:
        self._office, self._model, self.owner = office, model, author()
        self.step, self.problem = Step.RECORDING, ""
        self.frames: list[Frame | Capture] = []
        self.person: Person | None = None
        self._cancelled = Event()
        with office.recognizer(self._model) as recognizer:
            shared = recognizer.pipeline  # it takes one of its own, as engines serve one thread
            self._pipeline = Pipeline.load(shared.bundle, shared.settings, cropped=office.cropped)
        self.wanted = 1 if self._pipeline.sets else SAMPLES
        with ExitStack() as loan:
            self._thread = self._start(self._record, self._borrow(loan), loan.pop_all())
        self._forgetting = Timer(FORGET_AFTER, self.cancel)
        self._forgetting.daemon = True
        self._forgetting.start()

    @property
    def is_busy(self) -> bool:
        return self._thread.is_alive() or self.step is Step.RECORDED

    def save(self, enrol: Callable[[Recognizer, list[Frame | Capture]], Person]) -> Person:
        if self.step is not Step.RECORDED:
            raise EnrolmentError("Nothing has been recorded.")
        # The camera first, or a hand that is still there could open the door once it is enrolled.
        with ExitStack() as loan, self._office.recognizer(self._model) as recognizer:
            frames = self._borrow(loan)
            self.person = enrol(recognizer, self.frames)
            self.frames, self.step = [], Step.LIFTING
            self._thread = self._start(self._test, frames, loan.pop_all())
        return self.person

    def cancel(self) -> None:
        self._cancelled.set()
        self._forgetting.cancel()
        self._thread.join(1)
        self.frames = []
        if self.step is Step.RECORDED:
            self.step, self.problem = Step.FAILED, "It was not saved in time."

    def _borrow(self, loan: ExitStack) -> Iterator[Frame]:
        frames = borrowed_frames(loan.enter_context(self._office.terminal()), self.owner)
        return takewhile(lambda _: not self._cancelled.is_set(), frames)

    def _start(
        self, work: Callable[[Iterator[Frame]], Step], frames: Iterator[Frame], loan: ExitStack
    ) -> Thread:
        def run() -> None:
            try:
                with loan:
                    step = work(frames)
            except EdgeIdError as error:
                self.problem, step = str(error), Step.FAILED
            self.step = step

        thread = Thread(target=run, daemon=True)
        thread.start()
        return thread

    def _record(self, frames: Iterator[Frame]) -> Step:
        if self._pipeline.sets:
            self.frames.append(one_set(self._pipeline, frames))
            return Step.RECORDED
        began = None
        for frame in one_presentation(self._pipeline, frames):
            began = frame.start if began is None else began
            if frame.start - began >= len(self.frames) * RECORD_SECONDS / SAMPLES:
                self.frames.append(frame)
            if len(self.frames) == SAMPLES:
                break
        if len(self.frames) < FEWEST_SAMPLES:
            raise EnrolmentError("That was too short. Stay there until the bar is full.")
        return Step.RECORDED

    def _test(self, frames: Iterator[Frame]) -> Step:
        """On a new presentation: the hand that was just recorded would prove nothing."""
        assert self.person
        frames = (frame.seen_in(is_colour=self._pipeline.is_colour) for frame in frames)
        for probe in self._next_presentation(frames):
            with self._office.recognizer(self._model) as recognizer:
                if recognizer.verify(self.person.id, probe):
                    return Step.MATCHED
        return Step.NOT_MATCHED

    def _next_presentation(self, frames: Iterator[Frame]) -> Iterable[Image | Capture]:
        pipeline = self._pipeline
        if not pipeline.sets:
            next(dropwhile(lambda frame: isinstance(see(pipeline, frame), Capture), frames), None)
        self.step = Step.TESTING
        if pipeline.sets:
            return [one_set(pipeline, frames)]
        return (frame.image for frame in one_presentation(pipeline, frames))

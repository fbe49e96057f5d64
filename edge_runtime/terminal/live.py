"""Pick one presentation out of an endless stream, for enrolment."""

from collections.abc import Iterable, Iterator

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import EnrolmentError
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.pipeline import Pipeline
from edge_runtime.terminal.loop import GONE_AFTER
from edge_runtime.terminal.set_loop import Following
from edge_runtime.terminal.sight import Meter, see, unmetered

WAIT_SECONDS = 30
RECORD_SECONDS = 3


def record(
    pipeline: Pipeline, frames: Iterable[Frame], meter: Meter = unmetered
) -> list[Frame | Capture]:
    return (
        [one_set(pipeline, frames)]
        if pipeline.sets
        else [*one_presentation(pipeline, frames, meter)]
    )


def one_set(pipeline: Pipeline, frames: Iterable[Frame]) -> Capture:
    following, deadline, outcome = Following(pipeline), None, None
    for frame in frames:
        deadline = deadline or frame.start + WAIT_SECONDS
        outcome = following.feed(frame.seen_in(is_colour=pipeline.is_colour))
        if outcome or (following.start is None and frame.start >= deadline):
            break
    if not isinstance(outcome := outcome or following.finish(), Capture):
        raise EnrolmentError(
            f"The camera saw nothing usable: {outcome.hint if outcome else 'nobody came'}."
        )
    return outcome


def one_presentation(
    pipeline: Pipeline, frames: Iterable[Frame], meter: Meter = unmetered
) -> Iterator[Frame]:
    """The usable frames from the first one on, until time is up or the hand is gone.

    Stopping there keeps the next person's hand out of this person's enrolment.
    """
    deadline, last_seen, hint = None, None, Hint.NO_HAND
    for frame in (one.seen_in(is_colour=pipeline.is_colour) for one in frames):
        deadline = deadline or frame.start + WAIT_SECONDS
        capture = see(pipeline, frame, meter)
        if not isinstance(capture, Retry):
            deadline = frame.start + RECORD_SECONDS if last_seen is None else deadline
            last_seen = frame.start
            yield frame
        elif not capture.is_empty:
            hint = capture.hint
        elif last_seen is not None and frame.start - last_seen > GONE_AFTER:
            break
        if frame.start >= deadline:
            break
    if last_seen is None:
        raise EnrolmentError(f"The camera saw nothing usable: {hint}.")

"""What a frame from a camera shows. Under a strobe, only what the lamp lit counts."""

from collections.abc import Callable
from typing import TypeAlias

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.modality import Capture, Sample
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.pipeline import Pipeline

# Told of each frame that is looked at, and of the subject in it, if any.
Meter: TypeAlias = Callable[[Frame, Sample | None], object]

# The light that the lamp must add to a subject, over what the room gives it. A picture that moves
# on a screen between the two frames leaves a difference too, but a far smaller one.
LEAST_ANSWER = 0.5


def unmetered(frame: Frame, sample: Sample | None) -> None:
    """For sources whose exposure is out of reach."""


def see(pipeline: Pipeline, frame: Frame, meter: Meter = unmetered) -> Capture | Retry:
    sample = pipeline.sample(frame.image)
    meter(frame, sample if isinstance(sample, Sample) else None)
    if isinstance(sample, Sample):
        return pipeline.describe(sample) if _answers_lamp(frame, sample) else Retry(Hint.UNLIT)
    if (
        sample.is_empty
        and frame.unlit is not None
        and isinstance(pipeline.capture(frame.unlit), Capture)
    ):
        return Retry(Hint.UNLIT)
    return sample


def _answers_lamp(frame: Frame, sample: Sample) -> bool:
    if frame.unlit is None:
        return True
    return bool(
        frame.image[sample.region].mean() >= LEAST_ANSWER * frame.unlit[sample.region].mean()
    )

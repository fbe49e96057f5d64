"""Time each stage on this machine, against a throwaway store of synthetic palms."""

import resource
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.events import Kind
from edge_runtime.domain.modality import Capture, Crowd, Framing, Recorder, Sample
from edge_runtime.domain.progress import Progress, no_progress
from edge_runtime.modalities import load_crowd
from edge_runtime.pipeline import Pipeline
from edge_runtime.recognizer import Recognizer
from edge_runtime.registry import Registry
from edge_runtime.simulation import camera
from edge_runtime.terminal.loop import Loop

IMAGES = 3
VISITORS = 10  # enrolled from whole frames, and timed. Everyone else is enrolled from crops.
DRAWN = 300
ROUNDS = 20


@dataclass(frozen=True)
class Timings:
    """Medians, in milliseconds."""

    stages: dict[str, float]
    decision: float
    empty_frame: float
    idle_frame: float
    first_decision: float  # with opening the store and loading the gallery
    matched: float  # the share of the timed frames
    peak_megabytes: float


def populate(
    registry: Registry, people: int, progress: Progress = no_progress, drawn: int = DRAWN
) -> None:
    """Write `people` synthetic palms straight to the store, without enrolment's checks.

    Drawing a hand is slow, so only the first are `drawn`. The rest are shifted copies of those
    templates, with no samples.
    """
    crowd, donors = load_crowd(registry.templates.modality), list[list[Capture]]()
    with registry.database.transaction():
        registry.follow()
        registry.claim()
        for person in progress(range(people), "enrolling", people):
            person_id = registry.people.add(f"synthetic-{person}")
            credential_id = registry.templates.add_credential(person_id, "right")
            copies = _copies(crowd, donors, person - drawn) if person >= drawn else []
            captures = copies or _drawn(crowd, registry.pipeline, person)
            if VISITORS <= person < drawn:
                donors.append(captures)
            for capture in captures:
                registry.templates.add(credential_id, capture)
            registry.people.announce(person_id, Kind.ENROLLED)


def measure(home: Path, pipeline: Pipeline, people: int) -> Timings:
    crowd = load_crowd(pipeline.bundle.manifest.modality)
    frames = [crowd.photographs(one, [99])[0] for one in range(min(people, VISITORS))]
    empty = camera.empty_frame(0)
    with Recognizer(home, pipeline) as recognizer:
        first = _milliseconds(lambda: recognizer.identify(frames[0]))
        matched = statistics.mean(bool(recognizer.identify(frame)) for frame in frames)
        laps: dict[str, list[float]] = defaultdict(list)
        for frame in frames * ROUNDS:
            identify = partial(recognizer.identify, frame, record=_stopwatch(laps))
            laps["decision"].append(_milliseconds(identify))
        loop, idle = Loop(recognizer.registry()), Frame(empty, "", 0)
        for _ in range(10 * ROUNDS):
            laps["empty"].append(_milliseconds(lambda: recognizer.identify(empty)))
            laps["idle"].append(_milliseconds(lambda: list(loop.feed(idle))))
    medians = {stage: statistics.median(times) for stage, times in laps.items()}
    decision, empty_frame, idle_frame = (
        medians.pop(name) for name in ("decision", "empty", "idle")
    )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Timings(medians, decision, empty_frame, idle_frame, first, matched, peak)


def _drawn(crowd: Crowd, pipeline: Pipeline, person: int) -> list[Capture]:
    shots, cropped = range(IMAGES * person, IMAGES * (person + 1)), person >= VISITORS
    framed = replace(pipeline, framing=Framing(cropped))
    captures = map(framed.capture, crowd.photographs(person, shots, cropped=cropped))
    return [capture for capture in captures if isinstance(capture, Capture)]


def _copies(crowd: Crowd, donors: list[list[Capture]], number: int) -> list[Capture]:
    turn, donor = divmod(number, len(donors))
    templates = (crowd.shifted(one.template, turn + 1) for one in donors[donor])
    return [Capture(Sample({}), template) for template in templates if template]


def _milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def _stopwatch(laps: dict[str, list[float]]) -> Recorder:
    last = time.perf_counter()

    def record(stage: str, _: object) -> None:
        nonlocal last
        now = time.perf_counter()
        laps[stage].append(1000 * (now - last))
        last = now

    return record

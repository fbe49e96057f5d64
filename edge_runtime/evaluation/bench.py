"""Time each stage on this machine, against a throwaway store of synthetic palms."""

import resource
import statistics
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.events import Kind
from edge_runtime.domain.modality import Capture, Framing, Recorder, Sample, Template
from edge_runtime.domain.progress import Progress, no_progress
from edge_runtime.modalities.palm.index import PalmIndex
from edge_runtime.modalities.palm.template import KEY_CELLS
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
    is_shiftable, donors = (
        isinstance(registry.pipeline.modality.index, PalmIndex),
        list[list[Capture]](),
    )
    with registry.database.transaction():
        registry.follow()
        registry.claim()
        for person in progress(range(people), "enrolling", people):
            person_id = registry.people.add(f"synthetic-{person}")
            credential_id = registry.templates.add_credential(person_id, "right")
            if person < drawn or not is_shiftable:
                captures = list(_captures(registry.pipeline, person))
                donors += [captures] * (VISITORS <= person < drawn)
            else:
                turn, donor = divmod(person - drawn, len(donors))
                captures = [
                    Capture(Sample({}), shifted(one.template, turn + 1)) for one in donors[donor]
                ]
            for capture in captures:
                registry.templates.add(credential_id, capture)
            registry.people.announce(person_id, Kind.ENROLLED)


def measure(home: Path, pipeline: Pipeline, people: int) -> Timings:
    frames = [camera.photograph(camera.hand_of(one), 99) for one in range(min(people, VISITORS))]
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


def shifted(template: Template, number: int) -> Template:
    """One of 1,024 maps with the same statistics: wrapped round, and perhaps mirrored."""
    flips, down, across = np.unravel_index(number * 167 % 1024, (4, 16, 16))
    axes = tuple(axis for axis in (0, 1) if flips >> axis & 1)
    maps = {
        name: np.roll(np.flip(template.detail[name], axes), (step * down, step * across), (0, 1))
        for name, step in (("coarse", 1), ("fine", 2))
    }
    return Template(maps["coarse"][KEY_CELLS].ravel(), {**template.detail, **maps})


def _captures(pipeline: Pipeline, person: int) -> Iterator[Capture]:
    hand, is_visitor = camera.hand_of(person), person < VISITORS
    framed = replace(pipeline, framing=Framing(cropped=not is_visitor))
    shoot = camera.photograph if is_visitor else camera.close_up
    for seed in range(IMAGES * person, IMAGES * (person + 1)):
        if isinstance(capture := framed.capture(shoot(hand, seed)), Capture):
            yield capture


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

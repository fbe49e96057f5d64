"""From one person's images and videos to the best captures of each of their palms."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeAlias

from edge_runtime.capture.files import expand, is_video
from edge_runtime.capture.images import to_image
from edge_runtime.capture.sources import MOST_FRAMES, Frame, file_frames
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.errors import EnrolmentError, InputError
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.matching.sorting import best_of, likenesses, linked_groups
from edge_runtime.pipeline import Pipeline

Offered: TypeAlias = str | os.PathLike[str] | Array | Frame | Capture

MOST_IMAGES = 200  # all are compared with each other
FRAMES_COMPARED = 64  # video is thinned evenly to between half of this and this
STRAY_FRAMES = 0.1  # a smaller share of the frames that matches no other is a hand in motion


@dataclass(frozen=True)
class Subject:
    """One palm, say, and the images that it was seen in."""

    side: str | None
    captures: list[Capture]
    seen_in: str


class Vetting(NamedTuple):
    """The store at this revision had so many templates, and none like the subjects'."""

    revision: int = 0
    templates: int = 0


@dataclass(frozen=True)
class Gathered:
    fingerprint: str  # of the model that made the templates
    subjects: list[Subject]
    retries: tuple[tuple[str, Hint], ...]  # images that were left out, and why
    errors: tuple[str, ...]  # files that could not be read
    vetting: Vetting = field(default_factory=Vetting)


def gather(
    pipeline: Pipeline, offered: Iterable[Offered], tick: Callable[[], object] = lambda: None
) -> Gathered:
    gathering = Gathering(pipeline)
    gathering.take(offered, tick)
    subjects, fingerprint = gathering.subjects(), pipeline.bundle.fingerprint
    return Gathered(fingerprint, subjects, tuple(gathering.retries), tuple(gathering.errors))


@dataclass
class Gathering:
    pipeline: Pipeline
    retries: list[tuple[str, Hint]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    _images: list[tuple[str, Capture]] = field(default_factory=list)
    _frames: list[tuple[str, Capture]] = field(default_factory=list)
    _frame_hints: Counter[Hint] = field(default_factory=Counter)
    _frames_seen: int = 0
    _frame_step: int = 1

    def take(self, offered: Iterable[Offered], tick: Callable[[], object] = lambda: None) -> None:
        if self.pipeline.sets:
            return self._take_sets(offered, tick)
        for number, item in enumerate(offered, start=1):
            for frame, is_moving in self._read(item, number):
                if is_moving:
                    self._take_frame(frame)
                else:
                    self._keep(frame.source, self._capture(frame))
                tick()
        return None

    def subjects(self) -> list[Subject]:
        """What was taken, sorted. It is refused if it cannot all be one person's."""
        taken = self._images + self._frames
        if not taken:
            raise EnrolmentError(f"No usable image: {self._why_unusable()}")
        scores = likenesses(
            self.pipeline.modality.index, [capture.template for _, capture in taken]
        )
        subjects = []
        for group in linked_groups(scores, self.pipeline.same_subject(len(taken))):
            if group[0] >= len(self._images) and len(group) < STRAY_FRAMES * len(self._frames):
                continue
            [(side, _)] = Counter(taken[row][1].sample.side for row in group).most_common(1)
            best = [
                taken[row][1] for row in best_of(scores, group, self.pipeline.modality.traits.kept)
            ]
            subjects.append(Subject(side, best, taken[group[0]][0]))
        if not subjects:
            raise EnrolmentError("No two frames agree. Hold still and try again.")
        self._check_one_person(subjects)
        return subjects

    def _read(self, item: Offered, number: int) -> Iterator[tuple[Frame, bool]]:
        is_colour = self.pipeline.is_colour
        if isinstance(item, Frame):
            yield item, True
        elif isinstance(item, str | os.PathLike):
            for path in expand([item]):
                try:
                    for frame in file_frames(path, is_colour=is_colour):
                        yield frame, is_video(path)
                except InputError as error:
                    self.errors.append(str(error))
        elif not isinstance(item, Capture):
            yield Frame(to_image(item, is_colour=is_colour), f"image {number}", 0), False

    def _take_sets(self, offered: Iterable[Offered], tick: Callable[[], object]) -> None:
        """Each video is a set, and so are each folder's images, and all the arrays together."""
        pipeline, paths, captures = self.pipeline, list[Path](), list[Capture]()

        def images() -> Iterator[Image]:
            for one in offered:
                if isinstance(one, Capture):
                    captures.append(one)
                elif isinstance(one, str | os.PathLike):
                    paths.append(Path(one))
                else:
                    pixels = one.image if isinstance(one, Frame) else one
                    yield to_image(pixels, is_colour=pipeline.is_colour)

        arrays = images()
        if first := list(islice(arrays, 1)):
            self._keep("the images", pipeline.capture_all(chain(first, arrays)))
        for clip in pipeline.clips(expand(paths)):
            try:
                self._keep(str(clip.path), pipeline.read(clip))
            except InputError as error:
                self.errors.append(str(error))
            tick()
        for capture in captures:  # by another pipeline, perhaps of another model
            self._keep("the camera", pipeline.describe(capture.sample))

    def _keep(self, source: str, capture: Capture | Retry) -> None:
        if len(self._images) >= MOST_IMAGES:
            raise EnrolmentError(f"One enrolment takes at most {MOST_IMAGES} images. Five will do.")
        if isinstance(capture, Retry):
            self.retries.append((source, capture.hint))
        else:
            self._images.append((source, capture))

    def _take_frame(self, frame: Frame) -> None:
        self._frames_seen += 1
        if self._frames_seen > MOST_FRAMES:
            raise EnrolmentError(f"One enrolment takes at most {MOST_FRAMES:,} frames of video.")
        if self._frames_seen % self._frame_step:
            return
        capture = self._capture(frame)
        if isinstance(capture, Retry):
            self._frame_hints[capture.hint] += 1
            return
        self._frames.append((frame.source, capture))
        if len(self._frames) > FRAMES_COMPARED:
            del self._frames[1::2]
            self._frame_step *= 2

    def _capture(self, frame: Frame) -> Capture | Retry:
        capture = self.pipeline.capture(frame.image)
        is_ambiguous = isinstance(capture, Capture) and capture.sample.has_rival
        return Retry(Hint.SEVERAL_FACES) if is_ambiguous else capture

    def _check_one_person(self, subjects: list[Subject]) -> None:
        kind = self.pipeline.bundle.manifest.modality
        seen: dict[str | None, Subject] = {}
        for subject in subjects:
            if (other := seen.setdefault(subject.side, subject)) is subject:
                continue
            both = f"{other.seen_in} and {subject.seen_in} show two different"
            if subject.side or self.pipeline.modality.traits.most_credentials == 1:
                kinds = f"{subject.side or ''} {kind}s".strip()
                raise EnrolmentError(f"{both} {kinds}, so they are not one person's.")
            raise EnrolmentError(
                f"{both} {kind}s, and a crop does not show whether they are a left and a right. "
                "If they are, enrol one, then the other with --add."
            )

    def _why_unusable(self) -> str:
        reasons = [*self.errors, *(f"{source}: {hint}." for source, hint in self.retries)]
        reasons += [f"{hint} in {count} frames." for hint, count in self._frame_hints.most_common()]
        return " ".join(reasons[:5]) or "none was given."

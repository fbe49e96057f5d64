"""The Python interface: enrol, identify and verify."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from threading import RLock
from typing import Self, TypeAlias

import numpy as np

from edge_runtime.capture.files import Clip, expand, is_video
from edge_runtime.capture.images import to_image
from edge_runtime.capture.sources import video_frames
from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.arrays import Array
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.errors import EnrolmentError, InputError
from edge_runtime.domain.home import find_home
from edge_runtime.domain.modality import Capture, Recorder, unrecorded
from edge_runtime.domain.people import Person, tidy_name
from edge_runtime.domain.results import Hint, Outcome, Result, Retry
from edge_runtime.domain.settings import Settings
from edge_runtime.modalities import MODALITIES
from edge_runtime.operations.enrol import Enrolment, Mode, Terms, enrol
from edge_runtime.operations.errands import enrol_at_primary
from edge_runtime.operations.gathering import Gathered, Offered, gather
from edge_runtime.operations.people import erase
from edge_runtime.operations.upgrade import active_bundle
from edge_runtime.pipeline import Pipeline
from edge_runtime.registry import Registry
from edge_runtime.store.site import Site
from edge_runtime.terminal.loop import Loop

PathLike: TypeAlias = str | os.PathLike[str]
Probe: TypeAlias = PathLike | Array | Iterable[Array] | Clip | Capture


class Recognizer:
    """A model and a store. Threads take turns.

    An image is a path, or a grey or RGB array. Where the model takes sets, it is a video, a folder,
    or any iterable of arrays.
    """

    def __init__(self, home: Path, pipeline: Pipeline, *, follows: bool = False) -> None:
        pipeline.policy  # noqa: B018 - a model that cannot decide is refused now, not at a door
        self.home, self._pipeline, self._follows = home, pipeline, follows
        self._registry: Registry | None = None
        self._lock = RLock()

    @classmethod
    def open(
        cls,
        home: PathLike | None = None,
        *,
        model: str | Path = "palm",
        cropped: bool = False,
        config: PathLike | None = None,
    ) -> Self:
        """The first enrolment creates the store. A modality's name follows `edgeid models use`."""
        folder = find_home(home)
        return cls.load(folder, load_settings(folder, config), model, cropped)

    @classmethod
    def load(cls, home: Path, settings: Settings, model: str | Path, cropped: bool) -> Self:
        catalogue, follows = Catalogue(home), model in MODALITIES
        bundle = active_bundle(catalogue, str(model)) if follows else catalogue.find(model)
        return cls(home, Pipeline.load(bundle, settings, cropped=cropped), follows=follows)

    def __reduce__(self) -> tuple[object, ...]:
        """Another process opens the store for itself."""
        return Recognizer, (self.home, self.pipeline)

    @property
    def pipeline(self) -> Pipeline:
        return self._registry.pipeline if self._registry else self._pipeline

    def enroll(
        self,
        name: str,
        images: Offered | Iterable[Offered] | Gathered,
        *,
        add: bool = False,
        replace: bool = False,
        namesake: bool = False,
        groups: Iterable[str] = (),
        consent: str | None = None,
        tick: Callable[[], object] = lambda: None,
    ) -> Enrolment:
        """Enrol from images, videos or folders. `tick` is called for each frame read."""
        wishes = {Mode.ADD: add, Mode.REPLACE: replace, Mode.NAMESAKE: namesake}
        mode, *others = [mode for mode, wished in wishes.items() if wished] or [Mode.NEW]
        if others:
            raise EnrolmentError("Choose only one of add, replace and namesake.")
        if not isinstance(consent, str | None):
            raise EnrolmentError("consent is a note of how it was given. Enrol nobody without it.")
        name, groups = tidy_name(name), [groups] if isinstance(groups, str) else groups
        with self._lock:
            if not isinstance(images, Gathered):
                images = gather(self.pipeline, _several(images), tick)
            registry = self.registry(create=not (add or replace))
            person = (enrol_at_primary if Site(registry.database).is_follower() else enrol)(
                registry,
                name,
                images,
                mode,
                Terms(tuple(groups), consent),
            )
            return Enrolment(person, images.retries, images.errors)

    def identify(self, image: Probe, *, top: int = 0, record: Recorder = unrecorded) -> Result:
        """Who is this, if anyone? With `top`, the result also lists that many nearest people."""
        with self._lock:
            return self._judge(image, None, top, record)

    def verify(self, name: str, image: Probe, *, record: Recorder = unrecorded) -> Result:
        """Is this the named person?"""
        with self._lock:
            return self._judge(image, self.registry().people.one(name).id, 0, record)

    def people(self) -> list[Person]:
        with self._lock:
            return self.registry().people.all()

    def remove(self, name: str) -> Person:
        with self._lock:
            return erase(self.registry().people, [name])[0]

    def registry(self, *, create: bool = False) -> Registry:
        if not self._registry:
            self._registry = Registry(
                self.home, self._pipeline, create=create, follows=self._follows
            )
        return self._registry

    def close(self) -> None:
        with self._lock:
            if self._registry:
                self._registry.database.close()
            self._registry = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _judge(self, probe: Probe, claimed: str | None, top: int, record: Recorder) -> Result:
        registry = self.registry()
        registry.follow()
        source = os.fspath(probe.path) if isinstance(probe, Clip) else None
        if isinstance(probe, str | os.PathLike):
            source, probe = os.fspath(probe), self._one_clip(Path(probe))
        if isinstance(probe, Clip) and is_video(probe.path) and not self.pipeline.sets:
            frames = video_frames(probe.path, is_colour=self.pipeline.is_colour)
            return _first_decision(Loop(registry, claimed=claimed, top=top).run(frames), source)
        capture = self._capture(probe, record)
        return registry.decide(capture, source, claimed=claimed, top=top, record=record)

    def _one_clip(self, path: Path) -> Clip:
        clip, *others = self.pipeline.clips(expand([path]) if self.pipeline.sets else [path])
        if others:
            raise InputError(f"{path} holds {1 + len(others)} sets. Give one, such as {clip.path}.")
        return clip

    def _capture(
        self, probe: Clip | Capture | Array | Iterable[Array], record: Recorder
    ) -> Capture | Retry:
        pipeline = self.pipeline
        if isinstance(probe, Clip):
            return pipeline.read(probe, record)
        if isinstance(probe, Capture):
            return pipeline.describe(probe.sample, record)
        images = _several(probe) if pipeline.sets else [probe]
        frames = (to_image(one, is_colour=pipeline.is_colour) for one in images)
        return pipeline.capture_all(frames, record)


def _several(images: Offered | Iterable[Offered]) -> Iterable[Offered]:
    if isinstance(images, np.ndarray):
        is_stack = images.ndim == 4 or (images.ndim == 3 and images.shape[2] > 4)
        return list(images) if is_stack else [images]
    return (
        [images] if isinstance(images, str | bytes) or not isinstance(images, Iterable) else images
    )


def _first_decision(results: Iterator[Result], source: str | None) -> Result:
    """A video is one attempt, so it gets the answer to its first usable presentation."""
    answer = Result(source, Outcome.RETRY, hint=Hint.NO_HAND)
    for answer in results:
        if answer.outcome is not Outcome.RETRY:
            break
    return dataclasses.replace(answer, source=source)

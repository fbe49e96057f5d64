"""A folder with a sub-folder for each identity, split into references and probes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from edge_runtime.capture.files import Clip, clips_of, identities_in, is_video
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Template
from edge_runtime.domain.results import Retry
from edge_runtime.pipeline import Pipeline


@dataclass(frozen=True)
class Item:
    clip: Clip
    name: str  # relative to the data set's folder
    identity: str
    is_reference: bool
    is_probe: bool

    @property
    def path(self) -> Path:
        return self.clip.path


@dataclass(frozen=True)
class Acquired:
    """An item and its template or, failing that, the hint or the error that it gave."""

    item: Item
    template: Template | None
    refusal: str | None = None
    is_unreadable: bool = False


def list_items(
    folder: Path, enroll: str | None = None, probe: str | None = None, *, as_sets: bool = False
) -> list[Item]:
    """A glob that is left out takes the rest. With neither, each identity's first half enrols."""
    items: list[Item] = []
    for identity, media in identities_in(folder).items():
        own = folder / identity
        clips = clips_of((one for one in media if as_sets or not is_video(one)), as_sets=as_sets)
        is_lone_set = as_sets and [clip.path for clip in clips] == [own]
        if is_lone_set:  # its images are divided, and each side makes a set
            clips = clips_of(media, as_sets=False)
        divided = list(_divided(clips, own, enroll, probe))
        items += _joined(divided) if is_lone_set else divided
    if not any(item.is_reference for item in items) or not any(item.is_probe for item in items):
        raise InputError(
            f"{folder} has no references or no probes. Each identity needs two images or more, "
            "and --enroll and --probe must match names inside its folder, such as '1_*'."
        )
    return items


def acquire(pipeline: Pipeline, item: Item, read: Callable[..., Image] | None = None) -> Acquired:
    try:
        if read:
            capture = pipeline.capture(read(item.path, is_colour=pipeline.is_colour))
        else:
            capture = pipeline.read(item.clip)
    except InputError as error:
        return Acquired(item, None, str(error), is_unreadable=True)
    if isinstance(capture, Retry):
        return Acquired(item, None, capture.hint)
    return Acquired(item, capture.template)


def _divided(clips: list[Clip], own: Path, enroll: str | None, probe: str | None) -> Iterator[Item]:
    for position, clip in enumerate(clips):
        inner = clip.path.relative_to(own).as_posix()
        is_reference = _matches(inner, enroll) if enroll else not _matches(inner, probe)
        if not (enroll or probe):
            is_reference = position < len(clips) / 2
        is_probe = _matches(inner, probe) if probe else not is_reference
        if is_reference or is_probe:
            yield Item(clip, f"{own.name}/{inner}", own.name, is_reference, is_probe)


def _joined(items: list[Item]) -> Iterator[Item]:
    """Each set goes by the name of its first image."""
    for roles in product((True, False), repeat=2):
        if side := [item for item in items if (item.is_reference, item.is_probe) == roles]:
            clip = Clip(side[0].path, tuple(item.path for item in side))
            yield Item(clip, side[0].name, side[0].identity, *roles)


def _matches(name: str, glob: str | None) -> bool:
    """A folder that is one input also matches as its images would."""
    return glob is not None and any(
        fnmatch(one, glob.casefold()) for one in (name.casefold(), f"{name.casefold()}/")
    )

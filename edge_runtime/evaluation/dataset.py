"""A folder with a sub-folder of images for each identity, split into references and probes."""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from edge_runtime.capture.files import identities_in, is_video
from edge_runtime.capture.images import read_image
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Template
from edge_runtime.domain.results import Retry
from edge_runtime.pipeline import Pipeline


@dataclass(frozen=True)
class Item:
    path: Path
    name: str  # relative to the data set's folder
    identity: str
    is_reference: bool
    is_probe: bool


@dataclass(frozen=True)
class Acquired:
    """An item and its template or, failing that, the hint or the error that it gave."""

    item: Item
    template: Template | None
    refusal: str | None = None
    is_unreadable: bool = False


def list_items(folder: Path, enroll: str | None = None, probe: str | None = None) -> list[Item]:
    """A glob that is left out takes the rest. With neither, each identity's first half enrols."""
    items = []
    for identity, media in identities_in(folder).items():
        paths = [path for path in media if not is_video(path)]
        for position, path in enumerate(paths):
            inner = path.relative_to(folder / identity).as_posix()
            is_reference = _matches(inner, enroll) if enroll else not _matches(inner, probe)
            if not (enroll or probe):
                is_reference = position < len(paths) / 2
            is_probe = _matches(inner, probe) if probe else not is_reference
            if is_reference or is_probe:
                items.append(Item(path, f"{identity}/{inner}", identity, is_reference, is_probe))
    if not any(item.is_reference for item in items) or not any(item.is_probe for item in items):
        raise InputError(
            f"{folder} has no references or no probes. Each identity needs two images or more, "
            "and --enroll and --probe must match names inside its folder, such as '1_*'."
        )
    return items


def acquire(pipeline: Pipeline, item: Item, read: Callable[..., Image] = read_image) -> Acquired:
    try:
        capture = pipeline.capture(read(item.path, is_colour=pipeline.is_colour))
    except InputError as error:
        return Acquired(item, None, str(error), is_unreadable=True)
    if isinstance(capture, Retry):
        return Acquired(item, None, capture.hint)
    return Acquired(item, capture.template)


def _matches(name: str, glob: str | None) -> bool:
    return glob is not None and fnmatch(name.casefold(), glob.casefold())

"""People's walks as packed silhouettes, and the clips that a gait network trains on."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeAlias
from zipfile import BadZipFile

import cv2
import numpy as np
from numpy.random import Generator

from edge_export.convert.source import ExportError, Remark
from edge_export.samples import Reading
from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.modalities.gait.silhouette import packed, resized, unpacked, width_for
from edge_runtime.modalities.gait.walker import FEWEST_FRAMES

Walks: TypeAlias = dict[str, Array]  # one person's, by name: (frames, height / 8, width)

SPAN = 30  # consecutive frames: about one stride of each leg
WHOLE, LONG_FRAMES = 150, (16, 49)
MIRRORED, TILTED, COATED = 0.2, 0.3, 0.25  # shares of the clips
MOST_TILT = 8  # degrees


def read_walks(folder: Path, reading: Reading, height: int, remark: Remark) -> dict[str, Walks]:
    """By person: from a sub-folder of videos or folders of silhouettes, or from one .npz."""
    people = {path.stem: read_packed(path) for path in sorted(folder.glob("*.npz"))} or {
        person: {name: one.arrays["silhouettes"] for name, one in samples.items()}
        for person, samples in reading.sets_in(folder, remark).items()
    }
    usable = {person: dict(_at_height(walks, height)) for person, walks in people.items()}
    return {person: walks for person, walks in usable.items() if len(walks) > 1}


def read_packed(path: Path) -> Walks:
    """`bits` holds every frame, and `lengths` divides them among the walks in `names`."""
    try:
        with np.load(path) as file:
            bits, names, lengths = file["bits"], file["names"].tolist(), file["lengths"]
        if bits.dtype != np.uint8 or bits.ndim != 3 or lengths.sum() != len(bits):
            raise ValueError("the arrays do not fit each other")
        return dict(zip(names, np.split(bits, np.cumsum(lengths)[:-1]), strict=True))
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise ExportError(f"{path} holds no packed walks ({error}). See docs/gait.md.") from error


def batch_of(
    people: Sequence[Sequence[Array]],
    size: tuple[int, int],
    frames: int,
    rng: Generator,
    span: int = SPAN,
) -> Arrays:
    """`size` is the number of people, and of clips of each."""
    chosen = rng.choice(len(people), min(size[0], len(people)), replace=False)
    clips = [
        _varied(_clip(people[person][walk], frames, span, rng), rng)
        for person in chosen.tolist()
        for walk in np.resize(rng.permutation(len(people[person])), size[1]).tolist()
    ]
    return {"image": np.stack(clips), "person": chosen.repeat(size[1])}


def long_batch_of(
    people: Sequence[Sequence[Array]], size: tuple[int, int], rng: Generator
) -> Arrays:
    """From whole walks, some in a coat. A maximum grows with the frames that it is taken over."""
    batch = batch_of(people, size, int(rng.integers(*LONG_FRAMES)), rng, span=WHOLE)
    height, width = batch["image"].shape[2:]
    for clip in batch["image"]:
        if rng.random() < COATED:
            top, bottom = (height * rng.uniform((0.14, 0.5), (0.2, 0.75))).astype(int)
            thickness = np.ones((1, 1 + 2 * rng.integers(1, 1 + height // 32)), np.uint8)
            trunk = clip[:, top:bottom]
            trunk[:] = cv2.dilate(trunk.reshape(-1, width), thickness).reshape(trunk.shape)
    return batch


def spread(walk: Array, frames: int) -> Array:
    """That many silhouettes, from all of the walk."""
    return unpacked(walk[np.linspace(0, len(walk) - 1, frames).astype(int)])


def _at_height(walks: Walks, height: int) -> Iterator[tuple[str, Array]]:
    for name, bits in walks.items():
        if len(bits) < FEWEST_FRAMES:
            continue
        if bits.shape[1:] != (height // 8, width_for(height)):
            bits = packed(np.stack([resized(one, height) for one in unpacked(bits)]))
        yield name, bits


def _clip(walk: Array, frames: int, span: int, rng: Generator) -> Array:
    """Fewer frames than the span are spread over it, as neighbours teach much the same."""
    span = min(max(span, frames), len(walk))
    offsets = (np.arange(frames) + rng.random(frames)) * span / frames
    return unpacked(walk[rng.integers(len(walk) - span + 1) + offsets.astype(int)])


def _varied(clip: Array, rng: Generator) -> Array:
    height, width = clip.shape[1:]
    if rng.random() < MIRRORED:
        clip = clip[:, :, ::-1].copy()
    if rng.random() < TILTED:
        tilt = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-1, 1) * MOST_TILT, 1)
        tilt[0, 2] += rng.uniform(-1, 1) * width / 30
        clip = np.stack([cv2.warpAffine(one, tilt, (width, height)) for one in clip])
    return clip

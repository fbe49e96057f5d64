"""Hold the device's preprocessing to the outputs that the model's owner got in their notebook."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np

from edge_export.convert.source import ExportError, Source, attempting
from edge_export.samples import Reading, told
from edge_runtime.capture.files import is_video, media_in
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.inference.manifest import Interpolation, ModelInput
from edge_runtime.inference.measures import cosine
from edge_runtime.modalities.embedding.modality import OUTPUT
from edge_runtime.modalities.embedding.tensor import to_tensor

EXACT = 1e-6  # errors, as 1 - cosine: this one is rounding
TOLERATED = 1e-3  # another library's decoder or filter
FAR_BETTER = 20  # other options that err this many times less are what the notebook did
MOST_IMAGES = 200

FRAMINGS = [("stretch", 1), ("pad", 1), *(("crop", share) for share in (1, 0.875, 0.9, 0.95))]
SCALINGS = [  # white, mean, std
    (1, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    (1, (0.5,) * 3, (0.5,) * 3),
    (1, (0,) * 3, (1,) * 3),
    (255, (0,) * 3, (1,) * 3),
]


def check_notebook(folder: Path, source: Source, reading: Reading, wanted: ModelInput) -> float:
    """The worst cosine. If the options are not what the notebook did, the error says what is."""
    pairs = _pairs(folder, reading)

    def error(path: Path, candidate: ModelInput) -> float:
        picture, expected = pairs[path]
        output = source.run(to_tensor(picture, candidate))[OUTPUT]
        if output.size != expected.size:
            raise ExportError(
                f"The notebook gave {expected.size:,} numbers for {path.name}, and the model gives "
                f"{output.size:,}. Choose the same tensor with --output."
            )
        return 1 - cosine(output, expected)

    with attempting(f"run the model on {folder}"):
        worst, path = max((error(path, wanted), path) for path in pairs)
        if worst <= EXACT:
            return 1 - worst
        best = min(_alternatives(wanted), key=lambda candidate: error(path, candidate))
        least = max(error(path, best) for path in pairs)
    is_explained = least <= min(TOLERATED, worst / FAR_BETTER)
    if worst <= TOLERATED and not is_explained:
        return 1 - worst
    remedy = "Check the weights, --output, --colour, --mean, --std and the resizing."
    if is_explained:
        remedy = f"These options reproduce it ({1 - least:.6f}): {_options(best, wanted)}"
    raise ExportError(
        f"The device's preprocessing does not give the notebook's outputs: for {path.name}, the "
        f"cosine is {1 - worst:.6f}. {remedy}"
    )


def _pairs(folder: Path, reading: Reading) -> dict[Path, tuple[Image, Array]]:
    paths = [path for path in media_in(folder) if not is_video(path)][:MOST_IMAGES]
    refusals: Counter[str] = Counter()
    pairs = {seen.path: (seen.picture, _output(seen.path)) for seen in reading.see(paths, refusals)}
    if not pairs:
        raise ExportError(
            f"{folder} needs usable images, each with its output beside it as NAME.npy. "
            f"{told(refusals)}".strip()
        )
    return pairs


def _output(image: Path) -> Array:
    places = image.with_name(f"{image.name}.npy"), image.with_suffix(".npy")
    if not (path := next(filter(Path.exists, places), None)):
        raise ExportError(f"{places[1]} is missing. Save the notebook's output with numpy.save.")
    with attempting(f"read {path} as an array of numbers"):
        return np.asarray(np.load(path, allow_pickle=False), np.float32)


def _alternatives(wanted: ModelInput) -> Iterator[ModelInput]:
    """The usual ways to prepare an image, the nearest to `wanted` first."""
    colours = [wanted.colour] if wanted.colour == "grey" else [wanted.colour, "rgb", "bgr"]
    choices: list[list[Any]] = [
        colours,
        [(wanted.white, wanted.mean, wanted.std), *SCALINGS],
        [(wanted.resize, wanted.crop_share), *FRAMINGS],
        [wanted.interpolation, *get_args(Interpolation)],
    ]
    for colour, (white, mean, std), (resize, share), method in product(
        *map(dict.fromkeys, choices)
    ):
        yield msgspec.structs.replace(
            wanted,
            colour=colour,
            white=white,
            mean=mean[: wanted.channels],
            std=std[: wanted.channels],
            resize=resize,
            crop_share=share,
            interpolation=method,
        )


def _options(best: ModelInput, given: ModelInput) -> str:
    return " ".join(
        f"--{name.replace('_', '-')} {','.join(map(str, np.atleast_1d(value)))}"
        for name, value in msgspec.structs.asdict(best).items()
        if value != getattr(given, name)
    )

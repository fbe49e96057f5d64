"""The images that set int8's ranges: read as a device would, and refused if they cannot serve."""

import random
from collections import Counter
from pathlib import Path

import numpy as np

from edge_export.convert.source import ExportError, Remark, Source
from edge_export.convert.variants import Yardstick
from edge_export.samples import Reading, told
from edge_runtime.capture.files import is_video, media_in
from edge_runtime.domain.arrays import Array
from edge_runtime.inference.manifest import ModelInput
from edge_runtime.inference.measures import cosine
from edge_runtime.modalities.embedding.modality import OUTPUT
from edge_runtime.modalities.embedding.tensor import to_tensor

FEWEST_IMAGES = 20
MOST_IMAGES = 160  # ranges hardly move beyond this
MOST_TRIED = 2000
DARKEST_WHITE = 32  # grey level: images that never reach it were saved on another scale
MOST_OFFSET = 2  # the inputs' mean, in spans from black to white
MOST_CLIPPED = 0.1
LEAST_SPAN = 1 / 16  # of the levels that a quantised input has
EMBEDDING_SIZES = range(2, 16_385)
SAME = 1 - 1e-9


def read_inputs(folder: Path, reading: Reading, wanted: ModelInput, remark: Remark) -> Array:
    paths = [path for path in media_in(folder) if not is_video(path)]
    random.Random(0).shuffle(paths)
    inputs: dict[bytes, Array] = {}
    refusals: Counter[str] = Counter()
    brightest = 0
    for seen in reading.see(paths[:MOST_TRIED], refusals):
        tensor, brightest = to_tensor(seen.picture, wanted), max(brightest, seen.picture.max())
        if inputs.setdefault(tensor.tobytes(), tensor) is not tensor:
            refusals["repeated"] += 1
        if len(inputs) == MOST_IMAGES:
            break
    left_out = f" Left out: {told(refusals)}." if refusals else ""
    if refusals["blank"] and len(inputs) < FEWEST_IMAGES:
        left_out += " Images in the range 0 to 1 look blank: save them in the range 0 to 255."
    if reading.shipped and not reading.cropped and refusals.total() > len(inputs):
        left_out += " If they are crops, add --cropped."
    if len(inputs) < FEWEST_IMAGES:
        raise ExportError(
            f"Calibration takes at least {FEWEST_IMAGES} different images, such as the device will "
            f"see. {folder} has {len(inputs)}.{left_out}"
        )
    if brightest < DARKEST_WHITE:
        raise ExportError(
            f"The images in {folder} are in the wrong range: no pixel is above {brightest} of 255. "
            "Give them as the camera makes them, before any scaling."
        )
    if left_out:
        remark(f"{folder}:{left_out}")
    return np.stack(list(inputs.values()))


def check_fit(source: Source, inputs: Array, wanted: ModelInput) -> None:
    """Are these inputs in the model's range, and does it make embeddings of them?"""
    low, high = float(inputs.min()), float(inputs.max())
    wrong = f"The inputs are in the wrong range, {low:.4g} to {high:.4g}"
    if not abs(inputs.mean()) <= MOST_OFFSET * wanted.white / min(wanted.std):
        raise ExportError(f"{wrong}. Check --mean, --std and --white.")
    if source.levels:
        bottom, top = source.levels
        clipped = np.mean(np.abs(inputs - inputs.clip(bottom, top)) > (top - bottom) / 100)
        if clipped > MOST_CLIPPED or high - low < LEAST_SPAN * (top - bottom):
            raise ExportError(
                f"{wrong}: the model takes {bottom:.4g} to {top:.4g}. Check --mean and --std."
            )
    first, *others = (truth[OUTPUT] for truth in Yardstick(source, inputs[:4]).truths)
    if first.size not in EMBEDDING_SIZES:
        raise ExportError(
            f"The output has {first.size:,} numbers, and an embedding has 2 to "
            f"{EMBEDDING_SIZES[-1]:,}. Choose another with --output."
        )
    if not all(np.isfinite(output).all() and output.any() for output in (first, *others)):
        raise ExportError("The model gives zeros, or what is not a number. Check its weights.")
    if all(cosine(first, other) > SAME for other in others):
        raise ExportError("The model gives the same for every image. Check its weights and --std.")

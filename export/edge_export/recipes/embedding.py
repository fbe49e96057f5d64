"""Someone's own embedding model, as a bundle."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_export.convert.bundles import Contents, Published, publish
from edge_export.convert.calibration import check_fit, read_inputs
from edge_export.convert.inputs import Wishes, settle
from edge_export.convert.loading import load_source
from edge_export.convert.notebook import check_notebook
from edge_export.convert.source import Remark, Source
from edge_export.convert.validation import Validation
from edge_export.convert.variants import Aims, make_variants
from edge_export.samples import Reading, drawn_pictures
from edge_runtime.domain.arrays import Array
from edge_runtime.evaluation.dataset import list_items
from edge_runtime.inference.manifest import ModelInput, Training
from edge_runtime.modalities.embedding.tensor import to_tensor


@dataclass(frozen=True)
class Request:
    model: str
    weights: Path | None
    output: str | None
    wishes: Wishes
    calibration: Path
    reference: Path | None
    validation: Path | None
    aims: Aims
    training: Training

    def checked_validation(self, reading: Reading) -> Validation | None:
        if not self.validation:
            return None
        validation = Validation(
            self.validation.resolve().name, list_items(self.validation), reading
        )
        validation.check_size()
        return validation


def export(request: Request, reading: Reading, out: Path, remark: Remark) -> Published:
    """Whatever can refuse quickly comes before the conversion."""
    validation = request.checked_validation(reading)
    source = load_source(request.model, request.weights, request.output)
    wanted = settle(source, request.wishes)
    remark(f"The model's input: {describe(wanted)}.")
    inputs = read_inputs(request.calibration, reading, wanted, remark)
    check_fit(source, inputs, wanted)
    if request.reference:
        worst = check_notebook(request.reference, source, reading, wanted)
        remark(f"The notebook's outputs are reproduced, with a worst cosine of {worst:.6f}.")
    else:
        remark("With no --reference, nothing checks that this is how it was trained.")
    contents = Contents(reading.modality, request.training, input=wanted)
    add_embedding(contents, source, inputs, reading, request.aims, remark)
    return publish(contents, out, validation)


def add_embedding(
    contents: Contents, source: Source, inputs: Array, reading: Reading, aims: Aims, remark: Remark
) -> None:
    assert contents.input
    reading.equip(contents)
    drawn = np.stack([to_tensor(picture, contents.input) for picture in drawn_pictures()])
    contents.add("embed", source, make_variants(source, inputs, aims, remark), drawn)


def describe(wanted: ModelInput) -> str:
    mean, std = (",".join(f"{one:g}" for one in each) for each in (wanted.mean, wanted.std))
    enhanced = "" if wanted.enhancement == "none" else f"{wanted.enhancement}, "
    return (
        f"{wanted.height}x{wanted.width} {wanted.colour}, {wanted.layout}; {enhanced}"
        f"{wanted.resize}, {wanted.interpolation}; (0 to {wanted.white} - {mean}) / {std}"
    )

"""edgeid export."""

import re
from pathlib import Path
from typing import Any, get_args

import click

from edge_export.cli import shared
from edge_runtime.cli import options
from edge_runtime.inference import manifest
from edge_runtime.modalities import MODALITIES

UNSTATED = "Not stated."
IMAGES = click.Path(path_type=Path, exists=True, file_okay=False)


def _choice(kind: object) -> click.Choice[str]:
    return click.Choice(get_args(kind), case_sensitive=False)


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, re.split(r"[,;\s]+", text.strip("[]() "))))


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"(\d+)(?:\s*[xX,]\s*(\d+))?", text.strip())):
        raise ValueError("give one number, or HEIGHTxWIDTH")
    return int(sides[1]), int(sides[2] or sides[1])


@click.command(cls=shared.NeedsExtra, context_settings={"show_default": True})
@click.argument("model")
@click.option("--calibration", type=IMAGES, required=True, help="Images such as the device sees.")
@shared.out
@click.option("--weights", type=options.FILE, help="A state dict or safetensors, for a function.")
@click.option("--output", metavar="TENSOR", help="The embedding: an output, or a tensor inside.")
@click.option(
    "--modality", type=click.Choice(sorted(MODALITIES.keys() - {"image-set"})), default="image"
)
@click.option("--size", type=_size, metavar="N|HxW", help="If the model does not declare it.")
@click.option("--colour", "--color", type=_choice(manifest.Colour), help="[default: rgb or grey]")
@click.option("--layout", type=_choice(manifest.Layout), help="If the model does not declare it.")
@click.option("--mean", type=_numbers, default="0", metavar="M[,M,M]", help="Subtracted.")
@click.option("--std", type=_numbers, default="1", metavar="S[,S,S]", help="Then divided by.")
@click.option(
    "--white", type=click.Choice([1, 255]), help="A white pixel, before --mean and --std."
)
@click.option("--resize", type=_choice(manifest.Resize), help="[default: stretch]")
@click.option("--crop-share", type=click.FloatRange(0.1, 1), default=1, help="Of a side, for crop.")
@click.option("--interpolation", type=_choice(manifest.Interpolation), default="bilinear")
@click.option("--enhance", "enhancement", type=_choice(manifest.Enhancement), default="none")
@click.option("--reference", type=IMAGES, help="Images, each with your own output as NAME.npy.")
@click.option("--validation", type=IMAGES, help="A sub-folder of images for each identity.")
@click.option("--precision", type=click.Choice(["both", "int8", "float"]), default="both")
@click.option(
    "--min-cosine",
    type=click.FloatRange(0.9, 1, max_open=True),
    default=0.99,
    help="What int8 must keep, on average.",
)
@click.option("--data", default=UNSTATED, help="What it was trained on, for the manifest.")
@click.option("--terms", default=UNSTATED, help="The terms of its use, for the manifest.")
@shared.detector
@options.cropped
@click.option("--config", type=options.FILE, help="Settings with a fixed crop.")
@options.as_json
def export(
    model: str,
    calibration: Path,
    out: Path,
    weights: Path | None,
    output: str | None,
    modality: str,
    reference: Path | None,
    validation: Path | None,
    precision: Any,
    min_cosine: float,
    data: str,
    terms: str,
    detector: Path | None,
    cropped: bool,
    config: Path | None,
    as_json: bool,
    **wishes: Any,
) -> None:
    """Turn a trained model into a verified bundle.

    MODEL is a .pt2, .onnx or .tflite file, or MODULE:FUNCTION or FILE.py:FUNCTION, which builds a
    PyTorch network. The word face stands for the recommended face model, dlib's ResNet. With
    --modality gait, it is the gait.safetensors that `edgeid train` wrote.
    """
    shared.check_new(out)
    from edge_export.convert.inputs import Wishes
    from edge_export.convert.variants import Aims
    from edge_export.recipes import dlib_face, embedding, gait_bundle

    request = embedding.Request(
        model,
        weights,
        output,
        Wishes(**wishes),
        calibration,
        reference,
        validation,
        Aims(precision, min_cosine),
        manifest.Training(data, terms, f"edgeid export {Path(model).name}"),
    )
    recipe, reading = embedding.export, shared.reading(modality, config, cropped, detector)
    is_ours = model == "face" or modality == "gait"
    if is_ours and (request.wishes != Wishes() or output or reference):
        raise click.UsageError(f"The model {model} has its own input and output.")
    if modality == "gait":
        recipe = gait_bundle.export_weights
    elif model == "face":
        recipe, reading = (
            dlib_face.export,
            shared.reading("face", config, cropped, detector, "dlib"),
        )
    shared.report(recipe(request, reading, out, shared.remark), as_json)

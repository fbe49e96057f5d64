"""Settle what a model takes: from what it declares, and from what its owner says."""

from dataclasses import dataclass

import msgspec

from edge_export.convert.source import ExportError, Shape, Source
from edge_runtime.inference.manifest import (
    Colour,
    Enhancement,
    Interpolation,
    Layout,
    ModelInput,
    Resize,
)

BYTES = (0, 255)


@dataclass(frozen=True)
class Wishes:
    """The options of `edgeid export`. None is left to the model, or to a default."""

    size: tuple[int, int] | None = None  # height, width
    colour: Colour | None = None
    layout: Layout | None = None
    mean: tuple[float, ...] = (0,)
    std: tuple[float, ...] = (1,)
    white: int | None = None
    resize: Resize | None = None
    crop_share: float = 1
    interpolation: Interpolation = "bilinear"
    enhancement: Enhancement = "none"


def settle(source: Source, wishes: Wishes) -> ModelInput:
    shape = source.shape or (None, None, None)
    layout = wishes.layout or _layout(shape)
    channels, height, width = shape if layout == "nchw" else (shape[2], *shape[:2])
    colour = wishes.colour or ("grey" if channels == 1 else "rgb")
    count = 1 if colour == "grey" else 3
    if channels not in (None, count):
        raise ExportError(
            f"As {layout}, the model takes {channels} channels; {colour} has {count}."
        )
    size = wishes.size or (height, width)
    if None in size:
        raise ExportError("The model does not declare its input's size. Give it: --size 224")
    if height not in (None, size[0]) or width not in (None, size[1]):
        raise ExportError(f"The model takes {height}x{width}, not {size[0]}x{size[1]}.")
    if wishes.crop_share < 1 and wishes.resize not in (None, "crop"):
        raise ExportError("--crop-share goes with --resize crop.")
    fields = {
        "height": size[0],
        "width": size[1],
        "colour": colour,
        "layout": layout,
        "mean": wishes.mean * count if len(wishes.mean) == 1 else wishes.mean,
        "std": wishes.std * count if len(wishes.std) == 1 else wishes.std,
        "white": wishes.white or _white(source, wishes),
        "resize": wishes.resize or ("crop" if wishes.crop_share < 1 else "stretch"),
        "crop_share": wishes.crop_share,
        "interpolation": wishes.interpolation,
        "enhancement": wishes.enhancement,
    }
    try:
        return msgspec.convert(fields, ModelInput)
    except msgspec.ValidationError as error:
        raise ExportError(f"That cannot be a model's input: {error}.") from error


def _layout(shape: Shape) -> Layout:
    if len(shape) != 3:
        raise ExportError(f"The model's input has {len(shape) + 1} axes. A batch of images has 4.")
    return "nhwc" if shape[2] in (1, 3) and shape[0] not in (1, 3) else "nchw"


def _white(source: Source, wishes: Wishes) -> int:
    """A mean or a deviation above 1 can only be in grey levels."""
    mean, std = max(wishes.mean), max(wishes.std)
    if 0 < mean <= 1 < std or std < 1 < mean:
        raise ExportError(
            "--mean and --std seem to be on different scales. Give both for pixels from 0 to 1, "
            "or both for pixels from 0 to 255. If they are right, say which with --white."
        )
    return 255 if max(mean, std) > 1 or source.levels == BYTES else 1

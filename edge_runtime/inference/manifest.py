"""The schema of a bundle's `manifest.json`."""

import math
from typing import Annotated, Literal

import msgspec

FORMAT = 2
FINEST_DISTANCE = 1e-6  # of a cosine from 1: the rest is rounding

Rate = Annotated[float, msgspec.Meta(gt=0, lt=1)]
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]  # never a path out of the folder


class Calibration(msgspec.Struct, frozen=True, omit_defaults=True):
    """Strangers' scores: `rate` of them pass `score`, and e times fewer with each `scale` more.

    Cosines crowd against 1, so for them both numbers are on the axis -log(1 - cosine).
    """

    score: float
    rate: Rate
    scale: Annotated[float, msgspec.Meta(gt=0)]
    default_rate: Rate  # false matches per stranger's attempt
    lowest_rate: Rate
    source: str
    is_cosine: bool = False
    # The lead over the next person is a second line of defence, so it gets this much more rate.
    lead_allowance: Annotated[float, msgspec.Meta(ge=1)] = 10
    fewest_comparisons: Annotated[int, msgspec.Meta(ge=1)] = 1  # a smaller gallery counts as this
    # If it has been measured, a person's templates are also matched as a set, less this much.
    set_allowance: Annotated[float, msgspec.Meta(ge=0)] | None = None

    def threshold(self, rate: float) -> float:
        """The score that strangers pass in `rate` of single comparisons."""
        height = self.score + self.scale * math.log(self.rate / rate)
        return -math.expm1(-height) if self.is_cosine else height

    def chance(self, score: float) -> float:
        """The share of single comparisons in which a stranger scores this well."""
        excess = height_of(score, self.is_cosine) - self.score
        return math.exp(min(0, math.log(self.rate) - excess / self.scale))

    def lead_chance(self, score: float, rival: float) -> float:
        """How often the best of a stranger's scores is this far ahead of the next."""
        lead = height_of(score, self.is_cosine) - height_of(rival, self.is_cosine)
        return math.exp(min(0, -lead / self.scale))


def height_of(score: float, is_cosine: bool) -> float:
    """A score's place on the axis along which strangers' scores thin out exponentially."""
    return -math.log(max(1 - score, FINEST_DISTANCE)) if is_cosine else score


Colour = Literal["grey", "rgb", "bgr"]
Layout = Literal["nchw", "nhwc"]
Resize = Literal["stretch", "crop", "pad"]
Interpolation = Literal[
    "bilinear", "bicubic", "lanczos", "nearest", "opencv-linear", "opencv-cubic", "opencv-area"
]
Enhancement = Literal["none", "gabor", "clahe", "retinex"]
Side = Annotated[int, msgspec.Meta(ge=8, le=1024)]


class ModelInput(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a plain embedding model takes: pixels from 0 to `white`, less `mean`, over `std`."""

    height: Side
    width: Side
    colour: Colour
    layout: Layout
    mean: tuple[float, ...]  # for each channel, in the model's order
    std: tuple[Annotated[float, msgspec.Meta(gt=0)], ...]
    white: Literal[1, 255] = 1
    resize: Resize = "stretch"
    crop_share: Annotated[float, msgspec.Meta(ge=0.1, le=1)] = 1.0
    interpolation: Interpolation = "bilinear"
    enhancement: Enhancement = "none"

    def __post_init__(self) -> None:
        if not len(self.mean) == len(self.std) == self.channels:
            raise ValueError(f"a {self.colour} input takes {self.channels} of mean and of std")

    @property
    def channels(self) -> int:
        return 1 if self.colour == "grey" else 3


class Training(msgspec.Struct, frozen=True):
    data: str
    terms: str
    command: str


class Manifest(msgspec.Struct, frozen=True, omit_defaults=True):
    format: int
    modality: str
    preprocessing: dict[str, str | int | float]
    graphs: dict[str, dict[str, FileName]]  # role -> variant -> file, the preferred variant first
    sha256: dict[FileName, str]
    training: Training
    reference: FileName | None = None  # for the graphs' self-test
    assets: dict[str, FileName] = {}  # role -> a file that no engine of ours runs
    reference_cosines: dict[FileName, float] = {}  # what each graph reached on it at export
    input: ModelInput | None = None  # if `embed` is a plain embedding model
    calibration: Calibration | None = None

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

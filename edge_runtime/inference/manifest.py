"""The schema of a bundle's `manifest.json`."""

import math
from typing import Annotated

import msgspec

FORMAT = 1

Rate = Annotated[float, msgspec.Meta(gt=0, lt=1)]
FileName = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*$")]  # never a path out of the folder


class Calibration(msgspec.Struct, frozen=True):
    """Strangers' scores: `rate` of them pass `score`, and e times fewer with each `scale` more."""

    score: float
    rate: Rate
    scale: Annotated[float, msgspec.Meta(gt=0)]
    default_rate: Rate  # false matches per stranger's attempt
    lowest_rate: Rate
    source: str

    def threshold(self, rate: float) -> float:
        """The score that strangers pass in `rate` of single comparisons."""
        return self.score + self.scale * math.log(self.rate / rate)

    def chance(self, score: float) -> float:
        """The share of single comparisons in which a stranger scores this well."""
        return math.exp(min(0, math.log(self.rate) + (self.score - score) / self.scale))


class Training(msgspec.Struct, frozen=True):
    data: str
    terms: str
    command: str


class Manifest(msgspec.Struct, frozen=True):
    format: int
    modality: str
    preprocessing: dict[str, str | int]
    graphs: dict[str, dict[str, FileName]]  # role -> variant -> file, the preferred variant first
    reference: FileName
    sha256: dict[FileName, str]
    training: Training
    calibration: Calibration | None = None

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

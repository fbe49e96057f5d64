"""Training pictures with their identities, split by person."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edge_export.convert.source import ExportError, Remark
from edge_export.convert.validation import Validation
from edge_export.samples import Reading, Seen, told
from edge_runtime.evaluation.calibrate import FEWEST_IDENTITIES
from edge_runtime.evaluation.dataset import list_items
from edge_runtime.modalities.palm.crop import already_cut
from edge_runtime.simulation import camera

HELD_OUT_SHARE = 0.2
FEWEST = 2  # identities on either side of the split
FEWEST_TO_SPARE = 20  # with this many left to train on, enough are held out for a calibration
MOST_IMAGES = 100_000
SYNTHETIC_PALMS, SYNTHETIC_IMAGES = 200, 6


@dataclass(frozen=True)
class People:
    """Each identity's images."""

    training: list[list[Seen]]
    held_out: list[list[Seen]]
    origin: str
    validation: Validation | None = None  # the held-out people, if they are real

    @property
    def terms(self) -> str:
        if self.validation:
            return "It was fitted to real people's palms: their consent and terms apply to it."
        return "No outside data or weights went into it, so no outside terms apply."


def read_identities(folder: Path, reading: Reading, remark: Remark) -> dict[str, list[Seen]]:
    """Those with two usable images or more."""
    owners = {item.path: item.identity for item in list_items(folder)}
    if len(owners) > MOST_IMAGES:
        raise ExportError(f"{folder} has over {MOST_IMAGES:,} images. Train on a part of it.")
    refusals: Counter[str] = Counter()
    images = defaultdict(list)
    for seen in reading.see(list(owners), refusals):
        images[owners[seen.path]].append(seen)
    if refusals:
        advice = " If they are crops, add --cropped." if not reading.cropped else ""
        remark(f"Left out: {told(refusals)}.{advice * (refusals.total() > len(owners) / 2)}")
    return {name: own for name, own in images.items() if len(own) > 1}


def from_folder(
    folder: Path, reading: Reading, seed: int, held_out: int | None, remark: Remark
) -> People:
    images = read_identities(folder, reading, remark)
    training, others = _split(list(images), seed, held_out)
    name = folder.resolve().name
    unseen = [item for item in list_items(folder) if item.identity in others]
    return People(
        [images[one] for one in training],
        [images[one] for one in others],
        f"{len(training)} identities of {name}, with {len(others)} others held out",
        Validation(f"the held-out part of {name}", unseen, reading, must_calibrate=False),
    )


def synthetic(seed: int, held_out: int | None) -> People:
    def images(name: str) -> list[Seen]:
        hand, first = camera.hand_of(int(name)), SYNTHETIC_IMAGES * int(name)
        crops = (camera.close_up(hand, first + shot) for shot in range(SYNTHETIC_IMAGES))
        return [Seen(Path(name), already_cut(crop), crop) for crop in crops]

    training, others = _split(list(map(str, range(SYNTHETIC_PALMS))), seed, held_out)
    origin = f"{len(training)} synthetic palms from edge_runtime.simulation"
    return People(list(map(images, training)), list(map(images, others)), origin)


def _split(names: list[str], seed: int, held_out: int | None) -> tuple[list[str], list[str]]:
    can_calibrate = len(names) >= FEWEST_IDENTITIES + FEWEST_TO_SPARE
    least = FEWEST_IDENTITIES if can_calibrate else FEWEST
    count = held_out or max(least, round(HELD_OUT_SHARE * len(names)))
    if len(names) < count + FEWEST:
        raise ExportError(
            f"{len(names)} identities have two usable images or more. It takes {count + FEWEST}: "
            f"{FEWEST} to train on, and {count} to hold out."
        )
    shuffled = np.random.default_rng(seed).permutation(names).tolist()
    return sorted(shuffled[count:]), sorted(shuffled[:count])

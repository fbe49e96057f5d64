"""The accuracy figures of docs/accuracy.md.

python benchmarks/accuracy.py DATA [SECTION...]
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import dataclasses
import sys
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from gabor_field import gabor_field

from edge_runtime.capture.files import media_in
from edge_runtime.capture.images import read_image
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.results import Retry
from edge_runtime.domain.settings import FixedCrop, Settings
from edge_runtime.evaluation.calibrate import fit_tail
from edge_runtime.evaluation.dataset import acquire, list_items
from edge_runtime.evaluation.figures import figures
from edge_runtime.evaluation.protocol import Evaluation, evaluate
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities.geometry import Pyramid, Square
from edge_runtime.modalities.palm.locate import locate
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import rig

DATA = Path(sys.argv[1])
MAIN_SETS = ("casia-hands", "casia-crops", "polyu-crops")
GUIDE = FixedCrop(left=105, top=65, size=160, turn=-90)
RATE = 1e-3


def pipeline_for(name: str) -> Pipeline:
    settings = Settings(crop=GUIDE if name == "polyu-guided" else None)
    return Pipeline.load(Bundle.shipped("palm"), settings, cropped=name.endswith("crops"))


def run(
    name: str,
    pipeline: Pipeline | None = None,
    spoil: Callable[[Image], Image] = lambda image: image,
    palms: range = range(1000),
) -> Evaluation:
    pipeline = pipeline or pipeline_for(name)
    items = [item for item in list_items(DATA / "palm" / name) if int(item.identity) in palms]
    return evaluate(
        pipeline,
        [acquire(pipeline, item, lambda path, **_: spoil(read_image(path))) for item in items],
    )


@cache
def default(name: str) -> Evaluation:
    return run(name)


def show(label: str, evaluation: Evaluation, *keys: str) -> None:
    for figure in figures(evaluation):
        if figure.key in keys:
            print(label, *figure.cells, sep=" | ", flush=True)


def errors() -> None:
    for name in (*MAIN_SETS, "polyu-guided", "close-hands"):
        show(name, default(name), "fta", "eer", "rank_1", "fnir", "fpir", "wrong_person")
    # Its folders 003 and 004 show the same two palms as 002 and 001.
    show("open-hands 1-2", run("open-hands", palms=range(3)), "fta", "eer", "fnir", "fpir")
    show("polyu-crops 121-300", run("polyu-crops", palms=range(121, 301)), "fta", "eer")


def ablations() -> None:
    """On the first 120 palms of each set, to save time."""
    for name in MAIN_SETS:
        shipped = pipeline_for(name)
        modality = dataclasses.replace(shipped.modality, descriptor=gabor_field)  # type: ignore[type-var]
        pipelines = {
            "shipped": shipped,
            "no network": dataclasses.replace(shipped, modality=modality),
        }
        for label, pipeline in pipelines.items():
            evaluation = run(name, pipeline, palms=range(121))
            show(f"{name}, {label}", evaluation, "fta", "eer", "fnmr_at_1e-04")


def window(
    count: int, radius: float, depth: float, dirt: Callable[..., Image] = rig.specks
) -> Callable[[Image], Image]:
    """The same dirt on every image, which takes up to `depth` of the light."""

    @cache
    def transmission(shape: tuple[int, int]) -> Image:
        marks = 1 - dirt(np.random.default_rng(0), shape, count, radius)
        return 1 - depth * marks / marks.max()

    return lambda image: (image * transmission(image.shape)).astype(np.uint8)


def thresholds() -> None:
    """False matches at a setting of 1 in 1,000 comparisons, calibrated on the other sensor."""
    casia, polyu = (fit_tail(default(name), name) for name in ("casia-hands", "polyu-crops"))
    shipped = Bundle.shipped("palm").manifest.calibration
    print(casia, polyu, shipped, sep="\n")
    assert shipped
    for name in MAIN_SETS:
        points = (
            default(name).comparisons.at_threshold(shipped.threshold(10.0**-power))
            for power in range(3, 8)
        )
        print(name, "at settings of 1e-3 to 1e-7:", [point.false_matches.count for point in points])
    trials = {
        "casia-hands": {
            "150 specks": window(150, 3, 0.5),
            "150 faint specks": window(150, 3, 0.15),
            "150 blots": window(150, 8, 0.3),
            "30 scratches": window(30, 3, 0.4, rig.scratches),
            "30 faint scratches": window(30, 3, 0.1, rig.scratches),
            "blurred 2.5 px": lambda image: cv2.GaussianBlur(image, (0, 0), 2.5),
            "320x240": lambda image: cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA),
        },
        "casia-crops": {},
        "polyu-crops": {
            "20 specks": window(20, 2, 0.5),
            "6 scratches": window(6, 2, 0.4, rig.scratches),
        },
        "polyu-guided": {
            "20 specks": window(20, 3, 0.5),
            "150 specks": window(150, 3, 0.5),
            "150 faint specks": window(150, 3, 0.1),
            "10 scratches": window(10, 2, 0.4, rig.scratches),
        },
    }
    for name, spoils in trials.items():
        other = polyu if name.startswith("casia") else casia
        for label, spoil in {"clean": None, **spoils}.items():
            evaluation = run(name, spoil=spoil, palms=range(61)) if spoil else default(name)
            comparisons = evaluation.comparisons
            rates = [
                comparisons.at_threshold(tail.threshold(RATE)).false_matches
                for tail in (other, shipped)
            ]
            print(name, label, *(f"{rate.count} of {rate.total}" for rate in rates), sep=" | ")
            show("   ", evaluation, "fta", "fnir", "fpir")


def located() -> None:
    """Images whose crop matches another of their own palm, at the threshold for one person."""
    for name in ("casia-hands", "close-hands", "open-hands"):
        pipeline = pipeline_for(name)
        items = list_items(DATA / "palm" / name, "*", "*")
        evaluation = evaluate(pipeline, [acquire(pipeline, item) for item in items])
        own = np.where(evaluation.is_genuine, np.nan_to_num(evaluation.scores), 0).max(axis=1)
        print(name, f"{(own >= pipeline.policy.threshold(5)).sum()} of {len(items)}", sep=" | ")


def tolerance() -> None:
    """Session 2 crops, cut a third of their side away and turned 20 degrees, against session 1."""
    frames, crops = pipeline_for("frames"), pipeline_for("crops")
    locator, rng, best = frames.bundle.engine("locate"), np.random.default_rng(0), []
    for palm in sorted((DATA / "palm/casia-hands").iterdir()):
        templates = []
        for path in sorted(palm.iterdir()):
            frame = Pyramid(read_image(path))
            square = locate(locator, frame).square(1.2, 0.95)
            if path.name.startswith("2"):
                shift = square.edge / 3 * 1j ** rng.integers(4)
                turn = np.exp(1j * np.radians(rng.choice([-20, 20])))
                square = Square(square.centre + shift, square.edge * turn)
            templates.append(getattr(crops.capture(frame.view(square, 128)), "template", None))
        enrolled = [template for template in templates[:3] if template]
        best += [crops.modality.index.score(one, enrolled).max() for one in templates[3:] if one]
    matched = (np.array(best) >= crops.policy.threshold(3)).sum()
    print(f"of 180, {len(best)} were usable and {matched} verified")


def junk() -> None:
    """Things that are no palm, enlarged to frames or given as crops."""
    for name in ("face/lfw", "face/orl", "texture/kth-tips2", "objects/coil-20"):
        images = [read_image(path) for path in media_in(DATA / name)]
        for kind, zoom in (("frames", 3), ("crops", 1)):
            pipeline = pipeline_for(kind)
            captures = [
                pipeline.capture(cv2.resize(image, None, fx=zoom, fy=zoom)) for image in images
            ]
            tally = Counter(
                one.hint.value if isinstance(one, Retry) else "taken" for one in captures
            )
            print(name, kind, f"{tally['taken']} of {len(images)} taken for a palm", sep=" | ")


SECTIONS = {
    section.__name__: section
    for section in (errors, thresholds, located, tolerance, junk, ablations)
}

if __name__ == "__main__":
    for wanted in sys.argv[2:] or SECTIONS:
        print(f"\n## {wanted}")
        SECTIONS[wanted]()

"""An evaluation as one HTML file that loads nothing."""

import base64
import math
from dataclasses import dataclass

import cv2
import jinja2
import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.results import Retry
from edge_runtime.evaluation.dataset import Item
from edge_runtime.evaluation.figures import Figure
from edge_runtime.evaluation.metrics import Comparisons
from edge_runtime.evaluation.protocol import Evaluation
from edge_runtime.pipeline import Pipeline

WORST_PAIRS = 6
BINS = 100


@dataclass(frozen=True)
class Chart:
    """Positions run from 0 to 1, rightwards and upwards."""

    lines: dict[str, list[tuple[float, float]]]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def render_report(
    title: str, pipeline: Pipeline, evaluation: Evaluation, figures: list[Figure]
) -> str:
    def picture(item: Item) -> str:
        if isinstance(capture := pipeline.read(item.clip), Retry):
            return ""
        image = capture.sample.arrays["image"]
        shown = cv2.equalizeHist(image) if image.ndim == 2 else image[..., ::-1]
        return base64.b64encode(cv2.imencode(".jpg", shown)[1].tobytes()).decode()

    calibration = pipeline.bundle.manifest.calibration
    threshold = pipeline.policy.threshold(len(evaluation.references)) if calibration else None
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    return pages.get_template("report.html").render(
        title=title,
        bundle=pipeline.bundle,
        evaluation=evaluation,
        figures=figures,
        det=_det_curve(evaluation.comparisons),
        histograms=_histograms(evaluation.comparisons, threshold),
        threshold=threshold,
        weakest=_worst_pairs(evaluation, evaluation.is_genuine, evaluation.scores),
        nearest=_worst_pairs(evaluation, ~evaluation.is_genuine, -evaluation.scores),
        picture=picture,
    )


def _det_curve(comparisons: Comparisons) -> Chart:
    """On log axes. No errors at all are drawn on the axis."""
    across, up = (_decades(scores) for scores in (comparisons.impostor, comparisons.genuine))
    points = map(comparisons.at_threshold, comparisons.curve_thresholds())
    curve = [
        (
            _log_position(point.false_matches.value, across),
            _log_position(point.false_non_matches.value, up),
        )
        for point in points
    ]
    return Chart({"genuine": curve}, _log_ticks(across), _log_ticks(up))


def _histograms(comparisons: Comparisons, threshold: float | None) -> Chart:
    decades, lines = _decades(comparisons.impostor), {}
    for name, scores in (("impostor", comparisons.impostor), ("genuine", comparisons.genuine)):
        counts, edges = np.histogram(scores, BINS, (0, 1))
        heights = [_log_position(count / len(scores), decades) for count in counts]
        lines[name] = list(zip(edges.repeat(2), [0, *np.repeat(heights, 2), 0], strict=True))
    if threshold is not None:
        lines["threshold"] = [(threshold, 0), (threshold, 1)]
    return Chart(lines, [(x / 5, f"{x / 5:g}") for x in range(6)], _log_ticks(decades))


def _worst_pairs(
    evaluation: Evaluation, kind: Array, goodness: Array
) -> list[tuple[Item, Item, float]]:
    ranked = np.where(kind & ~np.isnan(goodness), goodness, np.inf)
    columns, worst = ranked.argmin(axis=1), ranked.min(axis=1)
    return [
        (
            evaluation.probes[row],
            evaluation.references[columns[row]],
            evaluation.scores[row, columns[row]],
        )
        for row in worst.argsort()[:WORST_PAIRS]
        if np.isfinite(worst[row])
    ]


def _decades(scores: Array) -> int:
    return math.ceil(math.log10(2 * len(scores)))


def _log_position(share: float | None, decades: int) -> float:
    return 1 + math.log10(share) / decades if share else 0


def _log_ticks(decades: int) -> list[tuple[float, str]]:
    return [(1 - power / decades, f"{100 / 10**power:g}%") for power in range(decades)] + [(0, "0")]

"""An evaluation's figures as rows, for the terminal, JSON and the report; and its scores as CSV."""

import csv
from dataclasses import dataclass
from typing import TextIO

from edge_runtime.domain.spreadsheet import FORMULA_STARTS
from edge_runtime.evaluation.metrics import Rate
from edge_runtime.evaluation.protocol import Evaluation

FALSE_MATCH_RATES = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)


@dataclass(frozen=True)
class Figure:
    key: str
    label: str
    value: float | None
    interval: tuple[float, float]
    counts: dict[str, Rate]

    @property
    def cells(self) -> tuple[str, str, str, str]:
        counts = [f"{rate.count:,} of {rate.total:,} {what}" for what, rate in self.counts.items()]
        low, high = map(_percent, self.interval)
        return self.label, _percent(self.value), f"{low} to {high}", ", ".join(counts)


def figures(evaluation: Evaluation) -> list[Figure]:
    comparisons = evaluation.comparisons
    equal = comparisons.equal_error()
    counts = {"genuine": equal.false_non_matches, "impostor": equal.false_matches}
    rows = [
        _figure("fta", "Failure to acquire", evaluation.failure_to_acquire, "inputs"),
        Figure("eer", "EER", equal.mean_error, comparisons.equal_error_interval(), counts),
    ]
    for rate in FALSE_MATCH_RATES:
        if rate * len(comparisons.impostor) >= 1:
            misses = comparisons.at_false_match_rate(rate).false_non_matches
            rows.append(
                _figure(f"fnmr_at_{rate:.0e}", f"FNMR at FMR {100 * rate:g}%", misses, "genuine")
            )
    rows.append(_figure("rank_1", "Rank-1", evaluation.rank_one, "probes"))
    if open_set := evaluation.open_set:
        rows += [
            _figure("fnir", "FNIR (missed)", open_set.missed, "searches"),
            _figure("fpir", "FPIR (stranger accepted)", open_set.strangers_accepted, "searches"),
            _figure("wrong_person", "Wrong person", open_set.wrong_person, "searches"),
        ]
    return rows


def write_scores(evaluation: Evaluation, file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(["probe", "reference", "score"])
    writer.writerows(
        (_as_text(probe.name), _as_text(reference.name), f"{score:.6f}")
        for probe, reference, score in evaluation.pairs()
    )


def _figure(key: str, label: str, rate: Rate, what: str) -> Figure:
    return Figure(key, label, rate.value, rate.interval, {what: rate})


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.3f}%"


def _as_text(path: str) -> str:
    """The same path, in a form that a spreadsheet will not take for a formula."""
    return f"./{path}" if path.startswith(FORMULA_STARTS) else path

"""Error rates of each variant on labelled images, and the calibration that suits them all."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from edge_export.convert.source import ExportError
from edge_export.samples import Reading
from edge_runtime.domain.errors import InputError
from edge_runtime.evaluation import protocol
from edge_runtime.evaluation.calibrate import check_enough, fit_tail
from edge_runtime.evaluation.dataset import Acquired, Item, acquire
from edge_runtime.evaluation.protocol import Evaluation
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.manifest import Calibration
from edge_runtime.matching.tails import cautious
from edge_runtime.pipeline import Pipeline

TOLERATED = 0.001  # of EER, added by quantising, where the data could tell even less apart


@dataclass(frozen=True)
class Errors:
    equal_error: dict[str, float]  # by variant
    calibration: Calibration | None

    @property
    def in_float(self) -> float | None:
        return next((rate for name, rate in self.equal_error.items() if "float" in name), None)


@dataclass(frozen=True)
class Validation:
    name: str
    items: Sequence[Item]
    reading: Reading
    must_calibrate: bool = True
    acquire: Callable[[Pipeline, Item], Acquired] = acquire

    def check_size(self) -> None:
        """Before the work. Images that turn out to be unusable may still leave too few."""
        references = Counter(item.identity for item in self.items if item.is_reference)
        probes = (item for item in self.items if item.is_probe)
        pairs = sum(references.total() - references[probe.identity] for probe in probes)
        check_enough(self.name, len(references), pairs)

    def evaluate(self, bundle: Bundle) -> Evaluation:
        reading = self.reading
        pipeline = Pipeline.load(bundle, reading.settings, cropped=reading.cropped)
        items = reading.progress(self.items, f"validating {bundle.variant or ''}", len(self.items))
        acquired = [self.acquire(pipeline, item) for item in items]
        return protocol.evaluate(pipeline, acquired, reading.progress)

    def measure(self, bundle: Bundle) -> Errors:
        rates: dict[str, float] = {}
        calibration, limit, can_calibrate = bundle.manifest.calibration, 1.0, True
        for variant in sorted(bundle.manifest.graphs.get("embed", [""])):  # which puts float first
            evaluation = self.evaluate(replace(bundle, variant=variant))
            rate = rates[variant] = evaluation.comparisons.equal_error().mean_error
            if "float" in variant:
                limit = max(rate + TOLERATED, evaluation.comparisons.equal_error_interval()[1])
            elif rate > limit:
                raise ExportError(
                    f"{variant} raises the EER on {self.name} from {min(rates.values()):.2%} to "
                    f"{rate:.2%}. Ask for more with --min-cosine, or use --precision float."
                )
            try:
                tail = fit_tail(evaluation, self.name)
                calibration = cautious(tail, calibration, **self.reading.rates)
            except InputError:
                if self.must_calibrate:
                    raise
                can_calibrate = False
        return Errors(rates, calibration if can_calibrate else None)

"""Make a model's float and int8 graphs, and prove that a device computes what the model does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge_export.convert.sensitivity import sensitive_layers
from edge_export.convert.source import ExportError, Graph, Remark, Source, attempting
from edge_runtime.domain.arrays import Array
from edge_runtime.inference.engines import ENGINES, Engine
from edge_runtime.inference.measures import agreement, milliseconds

Precision = Literal["both", "int8", "float"]

HELD_OUT = 4  # one image in this many is kept from calibration, to verify with
FLOAT_COSINE = 0.9999
WORST_ERROR = 4  # one image may err this many times as much as the mean may
SEARCH_IMAGES = 16
MARGINS = (0.7, 0.35)  # the search aims at this share of the error, since other images judge it
LARGEST_MIXED = 0.95  # of the float graph's size: a larger one is int8 in name only
NAMED_LAYERS = 8


@dataclass(frozen=True)
class Aims:
    precision: Precision = "both"
    cosine: float = 0.995  # the least mean cosine between a quantised graph and the source model


@dataclass(frozen=True)
class Variant:
    name: str  # such as int8.tflite
    content: bytes
    engine: Engine
    cosines: Array  # with the source model, on each held-out image
    milliseconds: float
    float_layers: Sequence[str] = ()  # of a mixed graph, the most sensitive first

    def reaches(self, cosine: float) -> bool:
        errors = 1 - self.cosines
        return bool(max(errors.mean(), errors.max() / WORST_ERROR) <= 1 - cosine)

    @property
    def summary(self) -> str:
        return f"mean cosine {self.cosines.mean():.4f}, worst {self.cosines.min():.4f}"


class Yardstick:
    """Inputs, with what the source model makes of them."""

    def __init__(self, source: Source, inputs: Array) -> None:
        self.inputs = inputs
        with attempting(f"run the model on an input of shape {(1, *inputs.shape[1:])}"):
            self.truths = [source.run(one) for one in inputs]

    def cosines(self, engine: Engine) -> Array:
        pairs = zip(self.inputs, self.truths, strict=True)
        return np.array([agreement(engine(one), truth) for one, truth in pairs])

    def measure(self, name: str, graph: Graph, content: bytes, kept: Sequence[str] = ()) -> Variant:
        engine = ENGINES[graph.suffix](content)
        time = milliseconds(engine, self.inputs[0])
        return Variant(name + graph.suffix, content, engine, self.cosines(engine), time, kept)


def make_variants(source: Source, inputs: Array, aims: Aims, remark: Remark) -> list[Variant]:
    """Quantised ones first, and TFLite before ONNX, since every device can run it."""
    held_out = Yardstick(source, inputs[::HELD_OUT])
    calibration = np.delete(inputs, np.s_[::HELD_OUT], axis=0)
    remark(
        f"Converting: {len(calibration)} images calibrate, {len(held_out.inputs)} others verify."
    )
    with attempting("convert the model"):
        graphs = list(source.graphs(inputs[0]))
    plain = [_as_it_is(graph, held_out, aims) for graph in graphs]
    if graphs[0].is_quantised:
        remark("The model is quantised already, so it is taken as it is.")
    if aims.precision == "float" or graphs[0].is_quantised:
        return plain

    search, quantised = Yardstick(source, calibration[:SEARCH_IMAGES]), []
    for graph in graphs:
        with attempting(f"quantise the {graph.suffix} graph"):
            full, best = _quantised(graph, calibration, search, held_out, aims.cosine)
        if best is not full:
            remark(f"{full.name} would fall short ({full.summary}), so {best.name} replaces it.")
        quantised.append(best)
    return quantised if aims.precision == "int8" else quantised + plain


def _as_it_is(graph: Graph, held_out: Yardstick, aims: Aims) -> Variant:
    with attempting(f"run the {graph.suffix} graph as a device would"):
        variant = held_out.measure("int8" if graph.is_quantised else "float", graph, graph.content)
    # Integer kernels round differently with and without an engine's optimisations.
    if not variant.reaches(aims.cosine if graph.is_quantised else FLOAT_COSINE):
        raise ExportError(
            f"{variant.name} does not compute what the model does: {variant.summary}."
        )
    return variant


def _quantised(
    graph: Graph, calibration: Array, search: Yardstick, held_out: Yardstick, cosine: float
) -> tuple[Variant, Variant]:
    """The full-int8 graph, and the one to use: the same, or one with some layers in float."""
    with graph.calibrated(calibration) as (layers, quantise):
        full = held_out.measure("int8", graph, quantise(()))
        if full.reaches(cosine):
            return full, full

        def harm(kept: Collection[str]) -> float:
            errors = 1 - search.cosines(ENGINES[graph.suffix](quantise(kept)))
            return float(max(errors.mean(), errors.max() / WORST_ERROR))

        kept: list[str] = []
        worst_first = sensitive_layers(layers, harm)
        for margin in MARGINS:
            for layer in worst_first:
                kept.append(layer)
                if harm(kept) <= margin * (1 - cosine):
                    break
            mixed = held_out.measure("mixed", graph, quantise(kept), kept)
            if mixed.reaches(cosine) and len(mixed.content) < LARGEST_MIXED * len(graph.content):
                return full, mixed
    raise ExportError(
        f"int8 harms this model too much ({full.summary}), and nearly all of it would have to "
        "stay in float. The most sensitive layers are: "
        f"{', '.join(kept[:NAMED_LAYERS])}. Check --mean and --std, calibrate on more varied "
        "images, or export with --precision float."
    )

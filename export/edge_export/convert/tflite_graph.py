"""TFLite models: read, cut to one output, and quantised."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter
from ai_edge_litert.tools import flatbuffer_utils
from ai_edge_quantizer import calibrator, quantizer, recipe, recipe_manager
from ai_edge_quantizer.utils import qsv_utils, tfl_flatbuffer_utils

from edge_export.convert.onnx_graph import INPUT
from edge_export.convert.source import Quantise, Source, check_one_input, choose_output
from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.inference.engines import dequantise, quantise
from edge_runtime.modalities.embedding.modality import OUTPUT

SIGNATURE = "serving_default"
CHANNEL_AXES = {"CONV_2D": 0, "DEPTHWISE_CONV_2D": 3, "FULLY_CONNECTED": 0}
MOST_BIAS = 2**29
ABSENT = -1  # in place of a layer's optional input
LONGEST_NAME = 80  # converters join the names of all the layers that they fuse


@dataclass(frozen=True)
class TfliteGraph:
    content: bytes
    suffix: str = ".tflite"

    @property
    def is_quantised(self) -> bool:
        return any(_is_quantised(tensor) for tensor in _parsed(self.content).subgraphs[0].tensors)

    @contextmanager
    def calibrated(self, inputs: Array) -> Iterator[tuple[Sequence[str], Quantise]]:
        model = _parsed(self.content)
        graph = model.subgraphs[0]
        for number, tensor in enumerate(graph.tensors):  # the quantiser needs them unique
            tensor.name = f"{_short(tensor.name)}#{number}".encode()
        content = _packed(model)
        plan = recipe_manager.RecipeManager()
        plan.load_quantization_recipe(recipe.static_wi8_ai8())
        # The default calibration, a moving average, clips the ranges and costs accuracy.
        measurer = calibrator.Calibrator(
            content, num_threads=1, qsv_update_func=qsv_utils.min_max_update
        )
        measurer.calibrate({SIGNATURE: [{INPUT: one[None]} for one in inputs]}, plan)
        ranges = measurer.get_model_qsvs()
        ranges |= dict(_weight_ranges(model, ranges))

        def quantise(kept: Collection[str]) -> bytes:
            tool = quantizer.Quantizer(content, recipe.static_wi8_ai8())
            if kept:
                names = f"^({'|'.join(map(re.escape, kept))})(;|$)"
                tool.update_quantization_recipe(names, "*", algorithm_key="no_quantize")
                for edge in ("INPUT", "OUTPUT"):
                    tool.update_quantization_recipe("", edge, algorithm_key="no_quantize")
            result = tool.quantize(deepcopy(ranges), enable_progress_report=False)
            return bytes(result.quantized_model)

        yield [graph.tensors[layer.outputs[0]].name.decode() for layer in graph.operators], quantise


def load(path: Path, output: str | None) -> Source:
    content = path.read_bytes()
    interpreter = Interpreter(model_content=content, experimental_preserve_all_tensors=True)
    check_one_input(len(interpreter.get_input_details()))
    [image] = interpreter.get_input_details()
    model = _parsed(content)
    graph = model.subgraphs[0]
    outputs = {_short(graph.tensors[index].name): index for index in graph.outputs}
    for signature in (model.signatureDefs or [])[:1]:
        outputs = {entry.name.decode(): entry.tensorIndex for entry in signature.outputs}
    made = [layer.outputs[0] for layer in graph.operators]
    inner = {f"{_short(graph.tensors[index].name)}#{index}": index for index in made}
    inner = {graph.tensors[index].name.decode(): index for index in made} | inner
    chosen = int((inner | outputs)[choose_output(list(outputs), list(inner), output)])

    def run(one: Array) -> Arrays:
        images = np.repeat(one[None], image["shape"][0], axis=0)
        interpreter.resize_tensor_input(image["index"], images.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(image["index"], quantise(images, image))
        interpreter.invoke()
        details = next(it for it in interpreter.get_tensor_details() if it["index"] == chosen)
        values = dequantise(interpreter.get_tensor(chosen), details)
        return {OUTPUT: values.reshape(len(images), -1)[0]}

    def graphs(example: Array) -> Iterator[TfliteGraph]:
        yield TfliteGraph(_framed(model, example.shape, chosen))

    shape = tuple(int(side) if side > 0 else None for side in image["shape_signature"][1:])
    return Source(run, graphs, shape, _levels(image))


def _framed(model: Any, shape: tuple[int, ...], output: int) -> bytes:
    """The part of the model that leads to `output`, from one image, under our own signature."""
    graph = model.subgraphs[0]
    needed, layers = {output, *graph.inputs}, []
    for layer in reversed(graph.operators):
        if needed.intersection(layer.outputs):
            layers.append(layer)
            needed.update(layer.inputs, layer.outputs)
    places = {old: new for new, old in enumerate(sorted(needed - {ABSENT}))} | {ABSENT: ABSENT}
    graph.tensors = [graph.tensors[old] for old in places if old != ABSENT]
    graph.operators, graph.outputs = layers[::-1], [output]
    for part in (graph, *layers):
        part.inputs = [places[old] for old in part.inputs]
        part.outputs = [places[old] for old in part.outputs]
    used = {tensor.buffer for one in model.subgraphs for tensor in one.tensors}
    model.buffers = [
        buffer if row in used else schema.BufferT() for row, buffer in enumerate(model.buffers)
    ]
    model.metadata = model.metadataBuffer = None
    graph.tensors[graph.inputs[0]].shape = [1, *shape]
    signature = schema.SignatureDefT(signatureKey=SIGNATURE)
    signature.inputs = [schema.TensorMapT(INPUT, graph.inputs[0])]
    signature.outputs = [schema.TensorMapT(OUTPUT, graph.outputs[0])]
    model.signatureDefs = [signature]
    return _packed(model)


def _weight_ranges(model: Any, ranges: dict[str, Any]) -> Iterator[tuple[str, dict[str, Array]]]:
    """Each channel's range, widened where its bias would not fit in 32 bits.

    A bias takes its scale from the weights, and the quantiser lets it overflow where they are
    tiny, as weight decay leaves them in squeeze-excitation blocks.
    """
    tensors = model.subgraphs[0].tensors
    for layer in model.subgraphs[0].operators:
        axis = CHANNEL_AXES.get(flatbuffer_utils.opcode_to_name(model, layer.opcodeIndex))
        if axis is None or len(layer.inputs) < 3 or ABSENT in layer.inputs:
            continue
        given, *constants = (tensors[index] for index in layer.inputs)
        weights, bias = (
            tfl_flatbuffer_utils.get_tensor_data(one, model.buffers) for one in constants
        )
        if weights is None or bias is None or not (span := ranges.get(given.name.decode())):
            continue
        others = tuple(other for other in range(weights.ndim) if other != axis)
        reach = np.abs(weights).max(axis=others, keepdims=True)
        step = max(float(np.ptp([span["min"].min(), 0, span["max"].max()])), 1e-4) / 255
        reach = np.maximum(reach, np.abs(bias).reshape(reach.shape) * 127 / (step * MOST_BIAS))
        yield constants[0].name.decode(), {"min": -reach, "max": reach}


def _levels(tensor: dict[str, Any]) -> tuple[float, float] | None:
    if not np.issubdtype(tensor["dtype"], np.integer):
        return None
    limits = np.iinfo(tensor["dtype"])
    low, high = dequantise(np.array([limits.min, limits.max]), tensor).tolist()
    return low, high


def _is_quantised(tensor: Any) -> bool:
    return tensor.quantization is not None and tensor.quantization.scale is not None


def _short(name: bytes | None) -> str:
    """The layer's path in its network, without the classes that litert-torch writes into it."""
    path = re.sub(r"[\w.]*\.[A-Z][^_/]*_?", "", (name or b"").decode().split(";")[0])
    return path.removeprefix("/network/")[-LONGEST_NAME:]


def _parsed(content: bytes) -> Any:
    return tfl_flatbuffer_utils.read_model(bytearray(content))


def _packed(model: Any) -> bytes:
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))

"""ONNX models: read, cut to one output, and quantised."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper, version_converter
from onnxruntime import quantization

from edge_export.convert.source import Quantise, Source, check_one_input, choose_output
from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.modalities.embedding.modality import OUTPUT

INPUT = "image"
PREFIX = "model/"  # of a source model's own names, which leaves ours free
PER_CHANNEL_OPSET = 13
QUANTISED_OPERATORS = ("Quantize", "Dequantize", "QLinear", "QGemm", "Integer")
BYTE_LEVELS = {TensorProto.UINT8: (0.0, 255.0), TensorProto.INT8: (-128.0, 127.0)}


@dataclass(frozen=True)
class OnnxGraph:
    model: onnx.ModelProto
    suffix: str = ".onnx"

    @property
    def content(self) -> bytes:
        return _serialised(self.model)

    @property
    def is_quantised(self) -> bool:
        operators = {node.op_type for node in self.model.graph.node}
        return any(mark in operator for operator in operators for mark in QUANTISED_OPERATORS)

    @contextmanager
    def calibrated(self, inputs: Array) -> Iterator[tuple[Sequence[str], Quantise]]:
        feeds = ({self.model.graph.input[0].name: one[None]} for one in inputs)

        class Images(quantization.CalibrationDataReader):  # type: ignore[misc]
            def get_next(self) -> dict[str, Array] | None:
                return next(feeds, None)

        def quantise(kept: Collection[str]) -> bytes:
            quantization.quantize_static(
                prepared,
                target,
                Images(),
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,  # much faster than signed
                nodes_to_exclude=list(kept),
                calibration_cache_path=Path(scratch, "ranges.json"),
            )
            return _serialised(onnx.load(target))

        with TemporaryDirectory() as scratch:
            prepared, target = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
            onnx.save(self.model, target)
            quantization.quant_pre_process(target, prepared, skip_symbolic_shape=True)
            model = onnx.load(prepared)
            for number, node in enumerate(model.graph.node):  # the quantiser needs them unique
                node.name = f"{node.name.removeprefix(PREFIX) or node.op_type}#{number}"
            onnx.save(model, prepared)
            yield [node.name for node in model.graph.node], quantise


def load(path: Path, output: str | None) -> Source:
    model = onnx.load(path)
    weights = {tensor.name for tensor in model.graph.initializer}
    inputs = [tensor for tensor in model.graph.input if tensor.name not in weights]
    check_one_input(len(inputs))
    inner = [name for node in model.graph.node for name in node.output if name]
    chosen = choose_output([tensor.name for tensor in model.graph.output], inner, output)
    if chosen not in [tensor.name for tensor in model.graph.output]:
        model.graph.output.append(onnx.ValueInfoProto(name=chosen))
    name, kind = inputs[0].name, inputs[0].type.tensor_type
    batch, *shape = [axis.dim_value if axis.dim_value > 0 else None for axis in kind.shape.dim]
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )

    def run(image: Array) -> Arrays:
        images = np.repeat(image[None], batch or 1, axis=0)
        feed = {name: images.astype(helper.tensor_dtype_to_np_dtype(kind.elem_type))}
        return {OUTPUT: session.run([chosen], feed)[0].reshape(len(images), -1)[0]}

    def graphs(example: Array) -> Iterator[OnnxGraph]:
        yield OnnxGraph(_framed(model, inputs[0], example.shape, chosen))

    return Source(run, graphs, tuple(shape), BYTE_LEVELS.get(kind.elem_type))


def _framed(
    source: onnx.ModelProto, image: onnx.ValueInfoProto, shape: tuple[int, ...], output: str
) -> onnx.ModelProto:
    """The part of the model that leads to `output`, from one float image to one flat vector."""
    needed, nodes = {output}, []
    for node in reversed(source.graph.node):
        if needed.intersection(node.output):
            nodes.append(node)
            needed.update(node.input)
    weights = [tensor for tensor in source.graph.initializer if tensor.name in needed]
    graph = helper.make_graph(nodes[::-1], "embed", [], [], weights)
    graph = onnx.compose.add_prefix_graph(graph, PREFIX)
    for node in graph.node:
        node.input[:] = [PREFIX + name if name == image.name else name for name in node.input]
    kind = image.type.tensor_type.elem_type
    graph.node.insert(0, helper.make_node("Cast", [INPUT], [PREFIX + image.name], to=kind))
    graph.node.append(helper.make_node("Cast", [PREFIX + output], ["float"], to=TensorProto.FLOAT))
    graph.node.append(helper.make_node("Reshape", ["float", "flat"], [OUTPUT]))
    graph.initializer.append(numpy_helper.from_array(np.array([1, -1]), "flat"))
    graph.input.append(helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, (1, *shape)))
    graph.output.append(helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, (1, None)))
    model = helper.make_model(
        graph,
        opset_imports=source.opset_import,
        functions=source.functions,
        ir_version=max(source.ir_version, 7),
    )
    opset = max(entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx"))
    if opset < PER_CHANNEL_OPSET:
        return version_converter.convert_version(model, PER_CHANNEL_OPSET)
    return model


def _serialised(model: onnx.ModelProto) -> bytes:
    graph = model.graph
    graph.ClearField("value_info")
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")  # stack traces, with this machine's paths
        part.ClearField("doc_string")
    return bytes(model.SerializeToString())

"""PyTorch networks as float graphs in both formats."""

from ast import literal_eval
from collections.abc import Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn

from edge_export.convert.onnx_graph import INPUT, OnnxGraph
from edge_export.convert.source import Graph, Shape, Source, choose_output
from edge_export.convert.tflite_graph import TfliteGraph
from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.modalities.embedding.modality import OUTPUT

OPSET = 18


class ChannelsLast(nn.Module):
    """A network of named maps, with the layout that the palm's stages use."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        outputs = self.network(image.permute(0, 3, 1, 2))
        return {name: output.permute(0, 2, 3, 1) for name, output in outputs.items()}


class Embedding(nn.Module):
    """One of a network's outputs, or that of a module inside it, as a flat vector."""

    def __init__(self, network: nn.Module, output: str | None = None) -> None:
        super().__init__()
        self.network, self.output = network, output

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        inner: dict[str, Tensor] = {}
        hooks = [
            module.register_forward_hook(
                lambda _, __, value, name=name: inner.update({name: value})
            )
            for name, module in self.network.named_modules()
            if name
        ]
        outputs = _named(self.network(image))
        for hook in hooks:
            hook.remove()
        chosen = (inner | outputs)[choose_output(list(outputs), list(inner), self.output)]
        return {OUTPUT: chosen.reshape(1, -1).float()}


def source_of(network: nn.Module, shape: Shape | None = None) -> Source:
    """`network` takes a batch of one as `image`, and gives named tensors."""
    network = deepcopy(network)
    for module in network.modules():
        module.training = False  # `eval()` would do, but exported programs refuse it
    for parameter in network.parameters():
        # litert-torch silently misreads 1x1 kernels that are stored channels-last.
        parameter.data = parameter.data.clone(memory_format=torch.contiguous_format)

    @torch.no_grad()
    def run(image: Array) -> Arrays:
        outputs = network(torch.from_numpy(image[None]))
        return {name: output[0].numpy() for name, output in outputs.items()}

    def graphs(example: Array) -> Iterator[Graph]:
        yield _to_tflite(network, torch.from_numpy(example[None]))
        yield _to_onnx(network, torch.from_numpy(example[None]))

    return Source(run, graphs, shape)


def _to_tflite(network: nn.Module, example: Tensor) -> TfliteGraph:
    import litert_torch

    with TemporaryDirectory() as scratch:
        path = Path(scratch, "float.tflite")
        litert_torch.convert(network, sample_kwargs={INPUT: example}).export(str(path))
        return TfliteGraph(path.read_bytes())


def _to_onnx(network: nn.Module, example: Tensor) -> OnnxGraph:
    program = torch.onnx.export(
        network,
        (example,),
        input_names=[INPUT],
        output_names=list(network(example)),
        opset_version=OPSET,
        dynamo=True,
        verbose=False,
    )
    assert program
    for node in program.model.graph:  # after the modules that they came from, for people to read
        scopes = literal_eval(node.metadata_props.get("pkg.torch.onnx.name_scopes", "[]"))
        module = "".join(scopes[-2:-1]).removeprefix("network.")
        node.name = f"{module}/{node.name}".lstrip("/")
    return OnnxGraph(program.model_proto)


def _named(outputs: Any) -> dict[str, Tensor]:
    if isinstance(outputs, Tensor):
        return {"0": outputs}
    outputs = outputs._asdict() if hasattr(outputs, "_asdict") else outputs
    items = outputs.items() if isinstance(outputs, Mapping) else enumerate(outputs)
    return {str(name): value for name, value in items if isinstance(value, Tensor)}

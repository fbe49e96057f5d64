"""Open the model that a user names. No pickle is ever loaded unrestricted."""

import os
import pickle
import re
import runpy
import sys
import zipfile
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.export.passes import move_to_device_pass

from edge_export.convert import onnx_graph, tflite_graph
from edge_export.convert.pytorch import Embedding, source_of
from edge_export.convert.source import ExportError, Source, attempting, check_one_input

MOST_BYTES = 1_000_000_000
UNSAFE_PARTS = re.compile("custom_obj|opaque_obj|aotinductor", re.IGNORECASE)
CHECKPOINT_KEYS = ("state_dict", "model_state_dict", "model")
UNRESTRICTED = (
    "holds pickled objects, which could run any code, so edgeid does not load it. "
    "Save plain tensors: safetensors, torch.save(model.state_dict(), ...) or torch.export.save."
)


def load_source(model: str, weights: Path | None, output: str | None) -> Source:
    path = Path(model)
    is_function = not path.exists() and ":" in model
    if weights and not is_function:
        raise ExportError(f"{model} has its own weights. --weights goes with MODULE:FUNCTION.")
    with attempting(f"load {model}"):
        if is_function:
            network = _built(model, weights)
            layers = (one for one in network.modules() if isinstance(one, nn.Conv2d))
            channels = next((layer.in_channels for layer in layers), None)
            shape = (channels, None, None) if channels in (1, 3) else None
            return source_of(Embedding(network, output), shape)
        readers = {".pt2": _program, ".onnx": onnx_graph.load, ".tflite": tflite_graph.load}
        _check_size(path)
        if path.suffix.lower() not in readers:
            raise ExportError(
                f"{model} is no .pt2, .onnx or .tflite file. If it holds PyTorch weights, name the "
                f"function that builds the network: MODULE:FUNCTION --weights {model}"
            )
        return readers[path.suffix.lower()](path, output)


def read_weights(path: Path) -> dict[str, Tensor]:
    """A state dict, also from inside a training checkpoint or a parallel or compiled wrapper."""
    _check_size(path)
    try:
        is_safetensors = path.suffix.lower() == ".safetensors"
        state: Any = (
            load_file(path) if is_safetensors else torch.load(path, "cpu", weights_only=True)
        )
    except pickle.UnpicklingError as error:
        raise ExportError(f"{path} is damaged, or {UNRESTRICTED}") from error
    state = next((state[key] for key in CHECKPOINT_KEYS if key in state), state)
    for prefix in ("module.", "_orig_mod."):
        if all(name.startswith(prefix) for name in state):
            state = {name.removeprefix(prefix): tensor for name, tensor in state.items()}
    return dict(state)


def _built(name: str, weights: Path | None) -> nn.Module:
    place, _, function = name.rpartition(":")
    is_file = place.endswith(".py")
    with patch.object(sys, "path", [str(Path(place).parent) if is_file else "", *sys.path]):
        names: Mapping[str, Any] = runpy.run_path(place) if is_file else vars(import_module(place))
        if function not in names:
            raise ExportError(f"{place} has no function {function!r}.")
        first, second = names[function](), None if weights else names[function]()
    if not isinstance(first, nn.Module):
        raise ExportError(f"{name} must return a torch.nn.Module.")
    if weights:
        first.load_state_dict(read_weights(weights))
    elif second and not all(map(torch.equal, first.parameters(), second.parameters())):
        raise ExportError(f"{name} gives random weights. Add the trained ones with --weights.")
    return first.cpu().float().eval()


def _program(path: Path, output: str | None) -> Source:
    with zipfile.ZipFile(path) as archive:
        if any(UNSAFE_PARTS.search(part.partition("/")[2]) for part in archive.namelist()):
            raise ExportError(f"{path} {UNRESTRICTED}")
    try:
        # Without this, PyTorch falls back on unrestricted loading by itself.
        with patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"), path.open("rb") as file:
            program = move_to_device_pass(torch.export.load(file), "cpu")
    except pickle.UnpicklingError as error:
        raise ExportError(f"{path} {UNRESTRICTED}") from error
    if any(map(_is_training, program.graph.nodes)):
        raise ExportError(f"{path} was exported in training mode. Call model.eval() first.")
    names = program.graph_signature.user_inputs
    inputs = [node for node in program.graph.nodes if node.name in names]
    check_one_input(len(inputs))
    shape = tuple(side if isinstance(side, int) else None for side in inputs[0].meta["val"].shape)
    # The guards would hold it to the batch size of its example.
    network = program.module(check_guards=False)
    network.validate_inputs = False  # type: ignore[assignment]
    return source_of(Embedding(network, output), shape[1:])


def _is_training(node: torch.fx.Node) -> bool:
    if node.op != "call_function" or not re.search("batch_norm|dropout", str(node.target)):
        return False
    names = [argument.name for argument in node.target._schema.arguments]  # type: ignore[union-attr]
    arguments = dict(zip(names, node.args, strict=False))
    return bool(arguments.get("training") or (arguments.get("train") and arguments.get("p")))


def _check_size(path: Path) -> None:
    if not path.is_file():
        raise ExportError(f"{path}: No such file.")
    if path.stat().st_size > MOST_BYTES:
        raise ExportError(f"{path} is over {MOST_BYTES // 10**9} GB: too large for a device.")

"""LiteRT and ONNX Runtime behind one call: an array in, named `float32` arrays out.

Arrays have no batch axis. Each engine uses one thread and serves one caller at a time.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from threading import RLock
from typing import Any, TypeAlias

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.domain.errors import BundleError

Engine: TypeAlias = Callable[[Array], Arrays]

# ONNX Runtime sends telemetry unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

DEPTHS = {np.int8: cv2.CV_8S, np.uint8: cv2.CV_8U, np.int16: cv2.CV_16S}
_STDERR_LOCK = RLock()  # or one thread could put back what another had silenced


class LiteRT:
    def __init__(self, graph: bytes) -> None:
        # tflite-runtime is LiteRT's earlier name, and all that some systems have.
        package = "ai_edge_litert" if find_spec("ai_edge_litert") else "tflite_runtime"
        module = import_module(f"{package}.interpreter")
        self._interpreter = module.Interpreter(model_content=graph, num_threads=1)
        signature = self._interpreter.get_signature_runner()
        (self._input,) = signature.get_input_details().values()
        self._outputs = signature.get_output_details()
        del signature  # the interpreter refuses to run while this refers to it
        with without_stderr():  # it announces its delegate there, with no switch to stop it
            self._interpreter.allocate_tensors()

    def __call__(self, array: Array) -> Arrays:
        self._interpreter.set_tensor(self._input["index"], quantise(array[None], self._input))
        self._interpreter.invoke()
        return {
            name: dequantise(self._interpreter.get_tensor(tensor["index"])[0], tensor)
            for name, tensor in self._outputs.items()
        }


class OnnxRuntime:
    def __init__(self, graph: bytes) -> None:
        if not find_spec("onnxruntime"):
            raise BundleError('ONNX graphs need the "onnx" extra: pip install ".[onnx]"')
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        self._outputs = [output.name for output in self._session.get_outputs()]

    def __call__(self, array: Array) -> Arrays:
        outputs = self._session.run(None, {self._input: array[None]})
        return {name: output[0] for name, output in zip(self._outputs, outputs, strict=True)}


ENGINES: dict[str, Callable[[bytes], Engine]] = {".tflite": LiteRT, ".onnx": OnnxRuntime}


@contextmanager
def without_stderr() -> Iterator[None]:
    """Silence native code."""
    with _STDERR_LOCK, open(os.devnull, "wb") as nowhere, open(os.dup(2), "wb") as stderr:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)


def quantise(array: Array, tensor: dict[str, Any]) -> Array:
    scale, zero = tensor["quantization"]
    if not scale:
        return array.astype(tensor["dtype"], copy=False)
    flat, depth = array.reshape(1, -1), DEPTHS[tensor["dtype"]]
    rounded = cv2.addWeighted(flat, 1 / scale, flat, 0, zero, dtype=depth)  # in one pass
    return rounded.reshape(array.shape)


def dequantise(array: Array, tensor: dict[str, Any]) -> Array:
    scale, zero = tensor["quantization"]
    return np.subtract(array, zero, dtype=np.float32) * scale if scale else array

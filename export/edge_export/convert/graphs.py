"""Write a PyTorch network as full-int8 TFLite and ONNX graphs, both channels-last."""

import os
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from torch import Tensor, nn

from edge_runtime.domain.arrays import Array

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it must be set before onnxruntime is imported


class ChannelsLast(nn.Module):
    """A network with the layout that the device's engines use."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        # litert-torch silently misreads 1x1 kernels that are stored channels-last.
        self.network = deepcopy(network)
        for parameter in self.network.parameters():
            parameter.data = parameter.data.clone(memory_format=torch.contiguous_format)

    def forward(self, image: Tensor) -> dict[str, Tensor]:
        outputs = self.network(image.permute(0, 3, 1, 2))
        return {name: output.permute(0, 2, 3, 1) for name, output in outputs.items()}


def to_tflite(network: ChannelsLast, calibration: Array) -> bytes:
    import litert_torch
    from ai_edge_quantizer import calibrator, quantizer, recipe, recipe_manager
    from ai_edge_quantizer.utils import qsv_utils

    with TemporaryDirectory() as scratch:
        path = str(Path(scratch, "float.tflite"))
        example = {"image": torch.from_numpy(calibration[:1])}
        litert_torch.convert(network, sample_kwargs=example).export(path)
        plan = recipe_manager.RecipeManager()
        plan.load_quantization_recipe(recipe.static_wi8_ai8())
        # The default calibration, a moving average, clips the ranges and costs accuracy.
        ranges = calibrator.Calibrator(path, qsv_update_func=qsv_utils.min_max_update)
        ranges.calibrate({"serving_default": list(_inputs(calibration))}, plan)
        result = quantizer.Quantizer(path, recipe.static_wi8_ai8()).quantize(
            ranges.get_model_qsvs()
        )
        return bytes(result.quantized_model)


def to_onnx(network: ChannelsLast, calibration: Array) -> bytes:
    import onnx
    from onnxruntime import quantization

    class Images(quantization.CalibrationDataReader):  # type: ignore[misc]
        inputs = _inputs(calibration)

        def get_next(self) -> dict[str, Array] | None:
            return next(self.inputs, None)

    with TemporaryDirectory() as scratch:
        source, prepared, target = (Path(scratch, f"{step}.onnx") for step in range(3))
        example = torch.from_numpy(calibration[:1])
        torch.onnx.export(
            network,
            (example,),
            source,
            input_names=["image"],
            output_names=list(network(example)),
            opset_version=18,
            dynamo=True,
            external_data=False,
            verbose=False,
        )
        quantization.quant_pre_process(source, prepared, skip_symbolic_shape=True)
        # Unsigned activations run much faster than signed ones.
        quantization.quantize_static(
            prepared,
            target,
            Images(),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        model = onnx.load(target)
    graph = model.graph
    graph.ClearField("value_info")
    for part in (graph, *graph.node, *graph.input, *graph.output):
        part.ClearField("metadata_props")  # stack traces, with this machine's paths
    return bytes(model.SerializeToString())


CONVERTERS = {"int8.tflite": to_tflite, "int8.onnx": to_onnx}


def _inputs(images: Array) -> Iterator[dict[str, Array]]:
    return ({"image": image[None]} for image in images)

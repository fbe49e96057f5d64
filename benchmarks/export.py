"""Export models from the Hugging Face hub, and weigh what int8 costs the palm models.

python benchmarks/export.py hub DATA        (needs timm)
python benchmarks/export.py palm DATA [BUNDLE...]
"""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

SCALING = ["--size", "224", "--mean", "0.485,0.456,0.406", "--std", "0.229,0.224,0.225"]


def resnet18():
    return _from_hub("resnet18.a1_in1k")


def mobilenet_large():
    return _from_hub("mobilenetv3_large_100.ra_in1k")


def mobilenet_small():
    return _from_hub("mobilenetv3_small_100.lamb_in1k")


def _from_hub(name):
    import timm

    return timm.create_model(name, pretrained=True, num_classes=0)


def edgeid(*arguments):
    command = [sys.executable, "-m", "edge_runtime", *map(str, arguments), "--json"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return [json.loads(line) for line in printed.splitlines()]


def hub(data):
    for model in (resnet18, mobilenet_large, mobilenet_small):
        with TemporaryDirectory() as scratch:
            bundle, start = Path(scratch, "bundle"), time.monotonic()
            rows = edgeid(
                *("export", f"{__file__}:{model.__name__}", *SCALING, "--out", bundle),
                *("--calibration", Path(data, "face/lfw-strangers")),
            )
            print(f"{model.__name__}: exported in {time.monotonic() - start:.0f} s")
            [added] = edgeid("models", "add", bundle, "--home", scratch)
        times = {trial["variant"]: trial["milliseconds"] for trial in added["trials"]}
        for row in rows:
            taken = times[row["file"].removeprefix("embed.")]
            print(
                f"  {row['file']}: cosine {row['mean_cosine']:.4f}, "
                f"worst {row['worst_cosine']:.4f}, {row['bytes'] / 1e6:.1f} MB, {taken:.2f} ms, "
                f"{len(row['float_layers'])} in float"
            )
        gain = times["float.onnx"] / times[added["variant"]]
        print(f"  picked {added['variant']}: {gain:.2f} times as fast as float.onnx")


def palm(data, *folders):
    """Each variant against float, on PolyU: the cosine of its outputs, and the EER."""
    import numpy as np
    import torch

    from edge_export.convert.pytorch import ChannelsLast, source_of
    from edge_export.recipes.fine_tuned import shipped_descriptor
    from edge_runtime.domain.settings import Settings
    from edge_runtime.evaluation.dataset import acquire, list_items
    from edge_runtime.evaluation.protocol import evaluate
    from edge_runtime.inference.bundle import Bundle
    from edge_runtime.inference.measures import agreement
    from edge_runtime.pipeline import Pipeline

    torch.set_num_threads(1)
    items = list_items(Path(data, "palm/polyu-crops"))
    for bundle in list(map(Bundle.load, folders)) or [Bundle.shipped("palm")]:
        engines = {
            variant: replace(bundle, variant=variant).engine("embed")
            for variant in bundle.manifest.graphs["embed"]
        }
        if bundle.is_shipped:
            engines["float.onnx"] = source_of(ChannelsLast(shipped_descriptor())).run
        engines.pop("float.tflite", None)
        pipeline = Pipeline.load(bundle.with_manifest(calibration=None), Settings(), cropped=True)
        for variant, engine in engines.items():
            cosines = []

            def watched(tensor, engine=engine, truth=engines["float.onnx"], cosines=cosines):
                outputs = engine(tensor)
                cosines.append(agreement(outputs, truth(tensor)))
                return outputs

            role = "network" if bundle.manifest.input else "descriptor"
            one = replace(pipeline, modality=replace(pipeline.modality, **{role: watched}))
            point = evaluate(one, [acquire(one, item) for item in items]).comparisons.equal_error()
            print(
                f"{bundle.folder.name} {variant}: mean cosine {np.mean(cosines):.4f}, "
                f"worst {min(cosines):.4f}, EER {point.mean_error:.4%}",
                flush=True,
            )


if __name__ == "__main__":
    {"hub": hub, "palm": palm}[sys.argv[1]](*sys.argv[2:])

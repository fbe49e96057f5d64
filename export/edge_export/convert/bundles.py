"""Assemble a bundle, and prove that the device's engines compute what the networks do."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import nn

from edge_export.convert.graphs import CONVERTERS, ChannelsLast
from edge_runtime.domain.arrays import Array
from edge_runtime.inference.bundle import MANIFEST_FILE, Bundle
from edge_runtime.inference.manifest import FORMAT, Manifest, Training

REFERENCE_FILE = "reference.npz"


@dataclass(frozen=True)
class Source:
    """A trained network, with typical channels-last inputs. The last is for the self-test."""

    network: nn.Module
    inputs: Array


def write_bundle(
    folder: Path,
    modality: str,
    sources: Mapping[str, Source],
    preprocessing: dict[str, str | int],
    training: Training,
) -> Bundle:
    """The folder appears only when it is whole and every variant has passed the self-test."""
    files: dict[str, bytes] = {}
    reference: dict[str, Array] = {}
    for role, source in sources.items():
        network = ChannelsLast(source.network).eval()
        for variant, convert in CONVERTERS.items():
            files[f"{role}.{variant}"] = convert(network, source.inputs[:-1])
        reference[role] = np.rint(source.inputs[-1] * 4).astype(np.float16) / 4  # so it packs small
        with torch.no_grad():
            outputs = network(torch.from_numpy(reference[role][None]).float())
        reference |= {
            f"{role}.{name}": output[0].half().numpy() for name, output in outputs.items()
        }
    files[REFERENCE_FILE] = _archive(reference)

    manifest = Manifest(
        format=FORMAT,
        modality=modality,
        preprocessing=preprocessing,
        graphs={role: {variant: f"{role}.{variant}" for variant in CONVERTERS} for role in sources},
        reference=REFERENCE_FILE,
        sha256={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
        training=training,
    )
    files[MANIFEST_FILE] = manifest.to_json()
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        for name, content in files.items():
            (draft / name).write_bytes(content)
        for variant in CONVERTERS:
            Bundle(draft, manifest, variant).self_test()
        draft.rename(folder)
    return Bundle(folder, manifest)


def _archive(arrays: dict[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()

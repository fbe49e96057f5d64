"""A whole training run: its data, its recipe, its checkpoints and its bundle."""

import hashlib
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from edge_export.convert.bundles import Contents, Published, publish
from edge_export.convert.source import ExportError, Remark
from edge_export.networks.palmnet import palmnet, shufflenet
from edge_export.recipes import classifier, face_wavelet, fine_tuned, palm
from edge_export.samples import Reading
from edge_export.training.classifying import model_input
from edge_export.training.loop import Run
from edge_export.training.people import People, from_folder, read_identities, synthetic


@dataclass(frozen=True)
class Plan:
    network: str
    folder: Path | None
    seed: int
    options: Mapping[str, Any]  # those of `edgeid train` that apply

    @property
    def command(self) -> str:
        chosen = {"network": self.network, "seed": self.seed, **self.options}
        words = [
            f"--{name.replace('_', '-')} {','.join(map(str, np.atleast_1d(value)))}"
            for name, value in chosen.items()
            if value is not None
        ]
        folder = f" {self.folder.resolve().name}" if self.folder else ""
        return f"edgeid train{folder} {' '.join(words)}"


def carry_out(
    plan: Plan, reading: Reading, out: Path, device: str | None, remark: Remark
) -> Published:
    """Checkpoints lie beside `out` until it is written, so the same call resumes a run."""
    if plan.folder and plan.network == "face-wavelet":  # it takes seconds, and needs no loop
        faces, kernel = read_identities(plan.folder, reading, remark), plan.options["kernel"]
        return publish(face_wavelet.build(faces, kernel, reading, plan.command, remark), out)
    if device == "cuda" and not torch.cuda.is_available():
        raise ExportError("PyTorch finds no CUDA device. Use --device cpu.")
    people = _people(plan, reading, remark)
    checkpoints = out.with_name(f"{out.name}.checkpoints-{_digest(plan, people)}")
    if checkpoints.exists():
        remark(f"Resuming from {checkpoints}.")
    checkpoints.mkdir(mode=0o700, exist_ok=True)
    run = Run(checkpoints, plan.seed, device or ("cuda" if torch.cuda.is_available() else "cpu"))
    remark(f"Training on {people.origin if people else 'synthetic hands'} ({run.device}).")
    validation = people.validation if people else None
    published = publish(_train(plan, people, run, remark), out, validation)
    shutil.rmtree(checkpoints)
    if validation and reading.shipped:
        rate = validation.evaluate(reading.shipped).comparisons.equal_error().mean_error
        remark(f"On {validation.name}, the shipped model has an EER of {rate:.3%}.")
    return published


def _people(plan: Plan, reading: Reading, remark: Remark) -> People | None:
    if plan.folder:
        return from_folder(plan.folder, reading, plan.seed, plan.options["held_out"], remark)
    return None if plan.network == "palm" else synthetic(plan.seed, plan.options["held_out"])


def _train(plan: Plan, people: People | None, run: Run, remark: Remark) -> Contents:
    options = plan.options
    if not people:
        recipe = palm.Recipe(options["enhance"], options["effort"])
        return palm.build(recipe, run, plan.command, remark)
    if plan.network == "palm":
        return fine_tuned.build(people, options["effort"], run, plan.command, remark)
    body = partial(shufflenet, float(options["width"]))
    if plan.network == "palmnet":
        body = partial(palmnet, float(options["width"]), options["blocks"], options["expansion"])
    wanted = model_input(options["size"], options["enhance"])
    return classifier.build(
        classifier.Recipe(body, wanted, options["epochs"]), people, run, plan.command, remark
    )


def _digest(plan: Plan, people: People | None) -> str:
    """Changes with the options and the images, so that no other run's checkpoint is resumed."""
    digest = hashlib.sha256(plan.command.encode())
    for own in people.training if people else []:
        digest.update(b"".join([b"identity", *(seen.picture.tobytes() for seen in own)]))
    return digest.hexdigest()[:8]

"""The shipped palm model: two networks, trained side by side on synthetic hands alone."""

import shutil
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator

from edge_export.convert.bundles import Source, write_bundle
from edge_export.networks.palm import Descriptor, Locator
from edge_export.training.crops import Crops
from edge_export.training.loop import Task, train
from edge_export.training.palm_losses import descriptor_losses, locator_losses
from edge_export.training.scenes import Scenes
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.manifest import Training
from edge_runtime.modalities.palm.enhance import ENHANCEMENTS
from edge_runtime.modalities.palm.modality import STAGES_VERSION

QUANTISATION_IMAGES = 200


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    enhancement: str = "gabor"
    effort: float = 1.0  # scales the number of hands and of steps

    @property
    def options(self) -> str:
        return f"--seed {self.seed} --enhance {self.enhancement} --effort {self.effort:g}"

    def scaled(self, count: int) -> int:
        return max(20, round(count * self.effort))


def build(recipe: Recipe, folder: Path) -> Bundle:
    """Checkpoints lie beside `folder` until it is written, so the same call resumes a run."""
    checkpoints = folder.with_name(
        f"{folder.name}.{recipe.seed}-{recipe.enhancement}-{recipe.effort:g}"
    )
    checkpoints.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(len(TASKS), get_context("spawn")) as pool:
        runs = {role: pool.submit(_train, role, recipe, checkpoints) for role in TASKS}
        sources = {role: run.result() for role, run in runs.items()}
    bundle = write_bundle(
        folder,
        "palm",
        sources,
        {"stages": STAGES_VERSION, "enhancement": recipe.enhancement},
        Training(
            data="Synthetic hands from edge_runtime.simulation. No image of a real person.",
            terms="No outside data or weights went into it, so no outside terms apply.",
            command=f"edgeid train {recipe.options}",
        ),
    )
    shutil.rmtree(checkpoints)
    return bundle


def _locating(recipe: Recipe, rng: Generator) -> Task:
    scenes = Scenes(rng, hands=recipe.scaled(5000))
    return Task(
        "locate",
        Locator(),
        lambda rng: scenes.batch(rng, 48),
        locator_losses,
        recipe.scaled(19_000),
    )


def _describing(recipe: Recipe, rng: Generator) -> Task:
    crops = Crops(rng, recipe.scaled(2500), ENHANCEMENTS[recipe.enhancement])
    return Task(
        "embed",
        Descriptor(),
        lambda rng: crops.batch(rng, 16),
        descriptor_losses,
        recipe.scaled(9000),
    )


TASKS: dict[str, Callable[[Recipe, Generator], Task]] = {"locate": _locating, "embed": _describing}


def _train(role: str, recipe: Recipe, checkpoints: Path) -> Source:
    """One network on one core."""
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(recipe.seed)
    rng = np.random.default_rng(recipe.seed)
    task = TASKS[role](recipe, rng)
    train(task, recipe.seed, checkpoints / f"{role}.pt", progress_row=list(TASKS).index(role))
    images = task.batch(rng)["image"]
    while len(images) < QUANTISATION_IMAGES:
        images = np.concatenate([task.batch(rng)["image"], images])
    return Source(task.network, np.ascontiguousarray(images[::-1].transpose(0, 2, 3, 1)))

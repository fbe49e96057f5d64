"""The shipped palm model: two networks, trained side by side on synthetic hands alone."""

import signal
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing import current_process, get_context

import cv2
import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import save
from torch import nn

from edge_export.convert.bundles import Contents
from edge_export.convert.pytorch import ChannelsLast, source_of
from edge_export.convert.source import Remark
from edge_export.convert.variants import Aims, make_variants
from edge_export.networks.palm import Descriptor, Locator
from edge_export.training.crops import Crops
from edge_export.training.curve import curve_files
from edge_export.training.loop import Curve, Run, Task, one_cycle, train
from edge_export.training.palm_losses import descriptor_losses, locator_losses
from edge_export.training.scenes import Scenes
from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.inference.manifest import Training
from edge_runtime.modalities.enhance import ENHANCEMENTS
from edge_runtime.modalities.palm.modality import STAGES_VERSION

PEAK_RATE = 4e-3
PAIRS = 16  # to a batch
HELD_OUT_HANDS = 100
QUANTISATION_IMAGES = 260
DRAWN_IMAGES = 8


@dataclass(frozen=True)
class Recipe:
    enhancement: str = "gabor"
    effort: float = 1.0  # scales the number of steps

    def scaled(self, count: int) -> int:
        return max(20, round(count * self.effort))

    def drawn(self, count: int) -> int:
        """A short run needs fewer hands, but a long one needs no more."""
        return min(count, self.scaled(count))


@dataclass(frozen=True)
class Trained:
    network: nn.Module
    curve: Curve
    inputs: Array  # typical ones, channels-last
    drawn: Array  # a few that show no real person


def build(recipe: Recipe, run: Run, command: str, remark: Remark) -> Contents:
    with get_context("spawn").Pool(len(TASKS), _begin) as pool:
        results = pool.starmap(_train, [(role, recipe, run) for role in TASKS])
    training = Training(
        data="Synthetic hands from edge_runtime.simulation. No image of a real person.",
        terms="No outside data or weights went into it, so no outside terms apply.",
        command=command,
    )
    contents = Contents(
        "palm", training, {"stages": STAGES_VERSION, "enhancement": recipe.enhancement}
    )
    add_networks(contents, dict(zip(TASKS, results, strict=True)), remark)
    return contents


def add_networks(contents: Contents, trained: dict[str, Trained], remark: Remark) -> None:
    for role, one in trained.items():
        source = source_of(ChannelsLast(one.network))
        contents.add(role, source, make_variants(source, one.inputs, Aims(), remark), one.drawn)
        contents.files[f"{role}.safetensors"] = weights_of(one.network)
    contents.files |= curve_files({role: one.curve for role, one in trained.items()})


def weights_of(network: nn.Module, **metadata: str) -> bytes:
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    return save(tensors, metadata or None)


def typical_inputs(batch: Callable[[Generator], Arrays], rng: Generator, count: int) -> Array:
    images = batch(rng)["image"]
    while len(images) < count:
        images = np.concatenate([images, batch(rng)["image"]])
    return np.ascontiguousarray(rng.permutation(images)[:count].transpose(0, 2, 3, 1))


def _locating(recipe: Recipe, rng: Generator) -> Task:
    scenes, others = Scenes(rng, recipe.drawn(5000)), Scenes(rng, recipe.drawn(HELD_OUT_HANDS))
    return Task(
        "locate",
        Locator(),
        lambda rng: scenes.batch(rng, 48),
        locator_losses,
        recipe.scaled(19_000),
        one_cycle(PEAK_RATE),
        held_out=lambda rng: others.batch(rng, 96),
    )


def _describing(recipe: Recipe, rng: Generator) -> Task:
    crops, others = (
        Crops(rng, recipe.drawn(palms), ENHANCEMENTS[recipe.enhancement])
        for palms in (2500, HELD_OUT_HANDS)
    )
    return Task(
        "embed",
        Descriptor(),
        lambda rng: crops.batch(rng, PAIRS),
        descriptor_losses,
        recipe.scaled(9000),
        one_cycle(PEAK_RATE),
        held_out=lambda rng: others.batch(rng, PAIRS),
    )


TASKS: dict[str, Callable[[Recipe, Generator], Task]] = {"locate": _locating, "embed": _describing}


def _begin() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the pool's owner ends its workers
    current_process().daemon = False  # or it could start no processes to draw a GPU's batches
    torch.set_num_threads(1)
    cv2.setNumThreads(1)


def _train(role: str, recipe: Recipe, run: Run) -> Trained:
    torch.manual_seed(run.seed)
    rng = np.random.default_rng(run.seed)
    task = TASKS[role](recipe, rng)
    curve = train(task, run, progress_row=list(TASKS).index(role))
    inputs = typical_inputs(task.batch, rng, QUANTISATION_IMAGES)
    return Trained(task.network, curve, inputs, inputs[:DRAWN_IMAGES])

"""What a gait network learns from: the paper's joint loss, and triplets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge_export.networks.gait import GaitNetwork
from edge_export.training.loop import Task, Tensors, one_cycle
from edge_export.training.walks import Walks, batch_of, long_batch_of, spread
from edge_runtime.domain.arrays import Array

PEAK_RATE = 6e-3
FINISHING_ONE_IN = 15
SHARPNESS = 16  # turns cosines into logits
CENTRE_WEIGHT = 0.01
TRIPLET_MARGIN = 0.2
CHECKED_PEOPLE, CHECKED_WALKS, CHECKED_FRAMES = 20, 8, 12


@dataclass(frozen=True)
class Effort:
    steps: int
    batch: tuple[int, int]  # people, and clips of each
    frames: int  # of a clip
    triplet: float = 8  # its weight beside the joint loss


def gait_task(
    network: GaitNetwork, training: Sequence[Walks], held_out: Sequence[Walks], effort: Effort
) -> Task:
    people = [list(walks.values()) for walks in training]
    return Task(
        "gait",
        network,
        lambda rng: batch_of(people, effort.batch, effort.frames, rng),
        lambda outputs, batch: _losses(outputs, batch["person"], effort.triplet),
        effort.steps,
        one_cycle(PEAK_RATE),
        check=lambda: {"held-out rank-1": _rank_one(network, held_out[:CHECKED_PEOPLE])},
    )


def finishing(task: Task, training: Sequence[Walks], effort: Effort) -> Task:
    """Short clips teach fastest, but a device pools whole walks, so training ends on those."""
    people = [list(walks.values()) for walks in training]
    return replace(
        task,
        name="finishing",
        batch=lambda rng: long_batch_of(people, effort.batch, rng),
        steps=max(2, effort.steps // FINISHING_ONE_IN),
        optimising=one_cycle(PEAK_RATE / 3),
    )


@torch.no_grad()
def embed(network: GaitNetwork, clips: Array) -> Array:
    """A unit vector for each clip, in which every strip counts alike."""
    strips = network(torch.from_numpy(clips).to(network.classes))["strips"].float()
    vectors = functional.normalize(functional.normalize(strips, dim=2).flatten(1))
    return vectors.cpu().numpy()


def _losses(outputs: Tensors, people: Tensor, triplet: float) -> Tensors:
    vectors = functional.normalize(outputs["strips"], dim=2)
    strips = vectors.transpose(0, 1)
    logits = SHARPNESS * strips @ functional.normalize(outputs["classes"], dim=1)
    return {
        "cross-entropy": functional.cross_entropy(
            logits.flatten(0, 1), people.repeat(len(strips)), label_smoothing=0.1
        ),
        "centre": CENTRE_WEIGHT * (vectors - outputs["centres"][people]).square().sum(2).mean() / 2,
        "triplet": triplet * _triplet_loss(strips, people),
    }


def _triplet_loss(strips: Tensor, people: Tensor) -> Tensor:
    """For each strip, the mean over all the batch's triplets that are still within the margin."""
    distances = (2 - 2 * strips @ strips.transpose(1, 2)).clamp(min=1e-4).sqrt()
    is_same = people[:, None] == people
    near = distances[:, is_same].view(len(strips), len(people), -1, 1)
    far = distances[:, ~is_same].view(len(strips), len(people), 1, -1)
    excess = functional.relu(TRIPLET_MARGIN + near - far).flatten(1)
    return (excess.sum(1) / (excess > 0).sum(1).clamp(min=1)).mean()


def _rank_one(network: GaitNetwork, people: Sequence[Walks]) -> float:
    """How often a walk's nearest other walk is the same person's."""
    each = [some_of(walks, CHECKED_WALKS) for walks in people]
    clips = (np.stack([spread(walk, CHECKED_FRAMES) for walk in own]) for own in each)
    vectors = np.concatenate([embed(network, own) for own in clips])
    owners = np.repeat(np.arange(len(each)), [len(own) for own in each])
    nearest = (vectors @ vectors.T - 2 * np.eye(len(vectors))).argmax(axis=1)
    return float(np.mean(owners[nearest] == owners))


def some_of(walks: Walks, count: int) -> list[Array]:
    own = list(walks.values())
    return [own[row] for row in np.unique(np.linspace(0, len(own) - 1, count).astype(int))]

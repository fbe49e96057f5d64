"""Luo and Huang's recipe: name the training palms, by cross-entropy, from five copies of each."""

import math
from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from edge_export.networks.palmnet import Classifier
from edge_export.training.loop import Task, Tensors, steady_adam
from edge_runtime.domain.arrays import Array, Arrays, Image
from edge_runtime.inference.manifest import Enhancement, ModelInput
from edge_runtime.modalities.embedding.tensor import normalised, shaped

BATCH = 32
LEARNING_RATE = 1e-4
WEIGHT_DECAY = 5e-4

# The paper names these three changes, but not their sizes.
BRIGHTNESS = 1.25
CONTRAST = 1.5
DEGREES = 10


def model_input(size: int, enhancement: Enhancement) -> ModelInput:
    return ModelInput(size, size, "grey", "nchw", (0.5,), (0.125,), enhancement=enhancement)


def copies(picture: Image) -> list[Image]:
    """The picture itself, a brighter one, a harder one, and one turned each way."""
    height, width = picture.shape[:2]
    middle = (width - 1) / 2, (height - 1) / 2
    turns = [cv2.getRotationMatrix2D(middle, turn, 1) for turn in (DEGREES, -DEGREES)]
    return [
        picture,
        cv2.addWeighted(picture, BRIGHTNESS, picture, 0, 0),
        cv2.addWeighted(picture, CONTRAST, picture, 0, (1 - CONTRAST) * picture.mean()),
        *(
            cv2.warpAffine(picture, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
            for turn in turns
        ),
    ]


def classifying(
    network: Classifier,
    pictures: Sequence[Image],
    labels: Array,
    wanted: ModelInput,
    epochs: int,
    check: Callable[[], Mapping[str, float]],
) -> Task:
    """An epoch is as many draws as there are pictures."""
    seen = [shaped(picture, wanted) for picture in pictures]

    def batch(rng: Generator) -> Arrays:
        rows = rng.choice(len(seen), BATCH, replace=len(seen) < BATCH)
        images = np.stack([normalised(seen[row], wanted) for row in rows])
        return {"image": images, "label": labels[rows]}

    def losses(outputs: Tensors, batch: Tensors) -> Tensors:
        return {"naming": functional.cross_entropy(outputs["logits"], batch["label"])}

    steps = math.ceil(epochs * len(seen) / BATCH)
    optimising = steady_adam(LEARNING_RATE, WEIGHT_DECAY)
    return Task(
        "embed", network, batch, losses, steps, optimising, check=check, suits_bfloat16=False
    )


@torch.no_grad()
def predict(network: Classifier, inputs: Array, output: str) -> Array:
    batches = torch.split(torch.from_numpy(inputs), BATCH)
    device = network.head.weight.device
    return torch.cat([network(batch.to(device))[output] for batch in batches]).cpu().numpy()

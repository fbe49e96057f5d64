"""PalmNet or ShuffleNetV2, trained to name palms, as a bundle that compares their embeddings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from edge_export.convert.bundles import Contents
from edge_export.convert.calibration import MOST_IMAGES
from edge_export.convert.pytorch import Embedding, source_of
from edge_export.convert.source import Remark
from edge_export.convert.variants import Aims
from edge_export.networks.palmnet import Classifier
from edge_export.recipes.embedding import add_embedding
from edge_export.recipes.palm import weights_of
from edge_export.samples import Reading, Seen
from edge_export.training.classifying import classifying, copies, predict
from edge_export.training.curve import curve_files
from edge_export.training.loop import Run, train
from edge_export.training.people import People
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.evaluation.metrics import Comparisons
from edge_runtime.inference.manifest import ModelInput, Training
from edge_runtime.modalities.embedding.tensor import to_tensor

MOST_CHECKED = 600  # held-out images, at each point of the learning curve


@dataclass(frozen=True)
class Recipe:
    body: Callable[[], nn.Module]
    wanted: ModelInput
    epochs: int


def build(recipe: Recipe, people: People, run: Run, command: str, remark: Remark) -> Contents:
    torch.manual_seed(run.seed)
    network, wanted = Classifier(recipe.body(), len(people.training)), recipe.wanted
    pictures, labels = _labelled(people.training, copies)
    others, identities = (part[:MOST_CHECKED] for part in _labelled(people.held_out))
    unseen = np.stack([to_tensor(picture, wanted) for picture in others])

    def check() -> dict[str, float]:
        embeddings = predict(network, unseen, "embedding")
        return {"held-out EER": _equal_error(embeddings, np.asarray(identities))}

    curve = train(classifying(network, pictures, labels, wanted, recipe.epochs, check), run)

    rows = np.random.default_rng(run.seed).permutation(len(pictures))[:MOST_IMAGES]
    inputs = np.stack([to_tensor(pictures[row], wanted) for row in rows])
    training = Training(f"{people.origin}.", people.terms, command)
    contents = Contents("palm", training, input=wanted)
    source = source_of(Embedding(network.body))
    add_embedding(contents, source, inputs, Reading("palm"), Aims(), remark)
    contents.files["embed.safetensors"] = weights_of(network.body)
    contents.files |= curve_files({"embed": curve})
    return contents


def _labelled(
    identities: Sequence[Sequence[Seen]],
    multiply: Callable[[Image], list[Image]] = lambda picture: [picture],
) -> tuple[list[Image], Array]:
    each = [[copy for seen in own for copy in multiply(seen.picture)] for own in identities]
    labels = np.repeat(np.arange(len(each)), [len(own) for own in each])
    return [picture for own in each for picture in own], labels


def _equal_error(embeddings: Array, identities: Array) -> float:
    """Over all pairs."""
    vectors = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-12, None)
    first, second = np.triu_indices(len(vectors), 1)
    scores = (vectors @ vectors.T)[first, second]
    is_genuine = identities[first] == identities[second]
    return Comparisons(scores, is_genuine, identities[first]).equal_error().mean_error

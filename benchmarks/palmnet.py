"""PalmNet and ShuffleNetV2 by the paper's protocol, with the shipped model on the same splits.

python benchmarks/palmnet.py sizes
python benchmarks/palmnet.py closed-set DATA CHECKPOINTS [EPOCHS [SPLIT [NETWORK]]]

A run with more epochs goes on from the checkpoints of one with fewer.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from edge_export.networks.palmnet import Classifier, palmnet, shufflenet
from edge_export.training.classifying import classifying, copies, model_input, predict
from edge_export.training.loop import Run, train
from edge_runtime.capture.files import identities_in
from edge_runtime.capture.images import read_image
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.settings import Settings
from edge_runtime.evaluation.metrics import Rate
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities.embedding.tensor import to_tensor
from edge_runtime.modalities.palm.crop import already_cut, crop_of
from edge_runtime.pipeline import Pipeline

PAPER_CLASSES, PAPER_SIZE = 200, 224  # the size is not given, but its FLOPs imply this one
TABLE_1 = {  # width, blocks, expansion: millions of parameters and of FLOPs
    (0.5, (2, 4, 1), 3): (0.49, 43.40),
    (1.0, (2, 4, 1), 3): (1.37, 192.77),
    (2.0, (2, 4, 1), 3): (4.47, 765.12),
    (0.5, (2, 2, 2), 3): (0.56, 37.67),
    (0.5, (4, 2, 2), 3): (0.56, 40.11),
    (0.5, (6, 2, 2), 3): (0.56, 42.56),
    (0.5, (2, 3, 2), 3): (0.58, 43.09),
    (0.5, (2, 3, 1), 3): (0.46, 37.98),
    (0.5, (2, 4, 1), 2): (0.44, 34.11),
    (0.5, (2, 4, 1), 1): (0.39, 24.83),
}
WANTED = model_input(128, "gabor")


def sizes():
    rows = {f"PalmNet {shape}": (palmnet(*shape), paper) for shape, paper in TABLE_1.items()}
    for name, (body, paper) in (rows | {"ShuffleNetV2 0.5": (shufflenet(), (0.55, 37.46))}).items():
        network = Classifier(body, PAPER_CLASSES).eval()
        with FlopCounterMode(display=False) as counter:
            network(torch.zeros(1, 1, PAPER_SIZE, PAPER_SIZE))
        parameters = sum(parameter.numel() for parameter in network.parameters()) / 1e6
        print(
            f"{name}: {parameters:.3f} M parameters (paper {paper[0]}), "
            f"{counter.get_total_flops() / 2e6:.1f} M multiply-adds (paper {paper[1]})"
        )


def closed_set(data, checkpoints, epochs=150, only_split="", only_network=""):
    pictures, labels = [], []
    for label, paths in enumerate(identities_in(Path(data, "palm/casia-crops")).values()):
        for path in paths:
            pictures += copies(crop_of(already_cut(read_image(path))))
            labels += [label] * 5
    labels = np.array(labels)
    for split, is_test in splits(labels).items():
        if only_split not in split:
            continue
        halves = [
            ([pictures[row] for row in np.flatnonzero(half)], labels[half])
            for half in (~is_test, is_test)
        ]
        for build in (one for one in (palmnet, shufflenet) if only_network in one.__name__):
            run = Run(Path(checkpoints, f"{build.__name__}-{split}"))
            show(split, build.__name__, trained(build, *halves, int(epochs), run))
        show(split, "shipped", shipped(*halves))


def splits(labels):
    """A fifth of the copies; or all five copies of one of each palm's six photographs."""
    rng, rows = np.random.default_rng(0), np.arange(len(labels))
    return {
        "after": rng.permutation(rows) < len(rows) // 5,
        "before": rows // 5 % 6 == rng.integers(6, size=labels.max() + 1)[labels],
    }


def trained(build, training, test, epochs, run):
    torch.manual_seed(run.seed)
    network = Classifier(build(), training[1].max() + 1)
    inputs = np.stack([to_tensor(picture, WANTED) for picture in test[0]])

    def correct():
        return predict(network, inputs, "logits").argmax(axis=1) == test[1]

    def check():
        return {"test accuracy": float(correct().mean())}

    run.checkpoints.mkdir(parents=True, exist_ok=True)
    train(classifying(network, *training, WANTED, epochs, check), run)
    return correct()  # of the last epoch, not the best


def shipped(training, test):
    """The nearest training picture names the palm. A refused picture counts as wrong."""
    pipeline = Pipeline.load(Bundle.shipped("palm"), Settings(), cropped=True)
    captures = [pipeline.capture(picture) for picture in training[0]]
    usable = [row for row, capture in enumerate(captures) if isinstance(capture, Capture)]
    references = [captures[row].template for row in usable]

    def name(picture):
        if not isinstance(capture := pipeline.capture(picture), Capture):
            return -1
        scores = pipeline.modality.index.score(capture.template, references)
        return training[1][usable[scores.argmax()]]

    return np.array([name(picture) for picture in test[0]]) == test[1]


def show(split, name, correct):
    rate = Rate(int(correct.sum()), len(correct))
    print(f"split {split} augmentation, {name}: {rate.value:.2%} ({rate.count}/{rate.total})")
    sys.stdout.flush()


if __name__ == "__main__":
    {"sizes": sizes, "closed-set": closed_set}[sys.argv[1]](*sys.argv[2:])

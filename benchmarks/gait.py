"""The figures in docs/gait.md. FOLDER holds CASIA-B as packed walks.

python benchmarks/gait.py table FOLDER [BUNDLE [VARIANT]]    with no bundle, the energy image
python benchmarks/gait.py ablations FOLDER STEPS
python benchmarks/gait.py speed BUNDLE
"""

import os
import sys
import time
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

import numpy as np
import torch

from edge_export.networks.gait import FrameGraph, GaitNetwork, Shape
from edge_export.recipes.gait_bundle import WEIGHTS_FILE, load_network
from edge_export.training.gait_task import Effort, embed, gait_task
from edge_export.training.loop import Run, train
from edge_export.training.walks import read_packed, spread
from edge_runtime.domain.modality import Framing, Sample
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.measures import milliseconds
from edge_runtime.matching.decision import Policy
from edge_runtime.matching.gallery import Search
from edge_runtime.matching.tails import cautious, tail_of
from edge_runtime.modalities import load_modality
from edge_runtime.modalities.gait.silhouette import unpacked
from edge_runtime.simulation import walker

VIEWS = range(0, 181, 18)
GALLERY = ["nm-01", "nm-02", "nm-03", "nm-04"]
PROBES = {"nm": ["nm-05", "nm-06"], "bg": ["bg-01", "bg-02"], "cl": ["cl-01", "cl-02"]}
TRAINING = 74
ABLATIONS = [  # the paper's Table 4, and then the rest of its Table 5
    *(Shape(16, convolution=one) for one in ("sconv", "fconv", "plain")),
    *(Shape(16, pooling=one) for one in ("median", "union")),
    *(
        Shape(16, convolution=one, pipeline=other)
        for one, other in product(("sconv", "plain"), ("mgp", "none"))
    ),
]


def read(folder):
    return [read_packed(path) for path in sorted(Path(folder).glob("*.npz"))]


def vectors_of(people, names, describe):
    """(names, people, views, features). A missing walk is zero."""
    found = {
        (row, who, column): describe(walk)
        for (row, name), (who, walks), (column, view) in product(
            *map(enumerate, (names, people, VIEWS))
        )
        if len(walk := walks.get(f"{name}-{view:03}", ()))
    }
    vectors = np.zeros(
        (len(names), len(people), len(VIEWS), len(next(iter(found.values())))), np.float32
    )
    for place, vector in found.items():
        vectors[place] = vector
    return vectors


def best_scores(probes, gallery):
    """(probe's name, person, view, enrolled person, enrolled view)"""
    return np.max([np.tensordot(probes, one, (3, 2)) for one in gallery], axis=0)


def rank_one(probes, gallery):
    """By the probe's view and the gallery's, in percent."""
    is_right = (
        best_scores(probes, gallery).argmax(axis=3) == np.arange(gallery.shape[1])[:, None, None]
    )
    is_there = probes.any(axis=3)[..., None]
    return 100 * (is_right & is_there).sum(axis=(0, 1)) / is_there.sum(axis=(0, 1))


def across_views(rates):
    return (rates.sum(axis=1) - rates.diagonal()) / (len(VIEWS) - 1)


def table(folder, bundle=None, variant=None):
    model = replace(Bundle.load(bundle), variant=variant) if bundle else Bundle.shipped("gait")
    modality, people = load_modality(model), read(folder)

    def describe(walk):
        return modality.encode(Sample({"silhouettes": walk})).detail["vector"]

    if variant == "pytorch":
        network = load_network(model.folder / WEIGHTS_FILE).to(memory_format=torch.channels_last)

        def describe(walk):
            return embed(network, unpacked(walk)[None])[0]

    gallery = vectors_of(people[TRAINING:], GALLERY, describe)
    for kind, names in PROBES.items():
        probes = vectors_of(people[TRAINING:], names, describe)
        rates = rank_one(probes, gallery)
        cells = " | ".join(f"{rate:.1f}" for rate in across_views(rates))
        print(
            f"| {kind} | {cells} | {across_views(rates).mean():.2f} |",
            f"{rates.diagonal().mean():.1f} |",
        )
        if model.manifest.calibration:
            print(" ", open_set(probes, gallery, Policy.of(model.manifest.calibration)), flush=True)
    if not bundle:
        own = vectors_of(people[:TRAINING], GALLERY[:2], describe)
        scores = np.einsum("pvf,qvf->pqv", *own)[~np.eye(TRAINING, dtype=bool)]
        print(cautious(tail_of(scores.ravel(), "CASIA-B", TRAINING, is_cosine=True), None))


def open_set(probes, gallery, policy):
    """One fixed camera, with every other person enrolled."""
    scores, answers = best_scores(probes, gallery[:, ::2]), {True: [], False: []}
    for row, who, view in np.argwhere(probes.any(axis=3)):
        own = scores[row, who, view, :, view]
        best = {str(2 * one): float(own[one]) for one in np.argsort(-own)[:2]}
        search = Search(best, len(GALLERY) * len(own))
        answers[who % 2 == 0].append(
            (str(who), policy.chance(search) <= policy.rate and search.nearest)
        )
    missed = sum(answer != truth for truth, answer in answers[True])
    wrong, strangers = (
        sum(answer not in (truth, False) for truth, answer in answers[side])
        for side in (True, False)
    )
    return (
        f"missed {missed} and misnamed {wrong} of {len(answers[True])}; "
        f"accepted {strangers} of {len(answers[False])} strangers"
    )


def ablations(folder, steps):
    """Small, and within the training people: 54 train, and the other 20 are measured."""
    people = [
        {name: walk for name, walk in own.items() if len(walk)} for own in read(folder)[:TRAINING]
    ]
    effort = Effort(int(steps), (8, 4), 6)
    for shape, triplet in [*((one, effort.triplet) for one in ABLATIONS), (ABLATIONS[0], 0)]:
        torch.manual_seed(0)
        network = GaitNetwork(shape, 54)
        task = gait_task(network, people[:54], people[54:], replace(effort, triplet=triplet))
        with TemporaryDirectory() as scratch:
            train(replace(task, check=dict), Run(Path(scratch)))

        def describe(walk, network=network):
            return embed(network, spread(walk, 16)[None])[0]

        gallery = vectors_of(people[54:], GALLERY[:1], describe)
        rates = [
            rank_one(vectors_of(people[54:], names[:1], describe), gallery)
            for names in PROBES.values()
        ]
        print(
            shape,
            f"triplet {triplet}:",
            *(f"{across_views(one).mean():.1f}" for one in rates),
            flush=True,
        )


def speed(bundle):
    torch.set_num_threads(1)
    model, frames = Bundle.load(bundle), list(walker.film([1], 0, (480, 640)))
    for title, one in (("energy image", Bundle.shipped("gait")), ("network", model)):
        collector, times = load_modality(one).collector(Framing()), []
        for frame in frames:
            start = time.perf_counter()
            if collector.feed(frame) is None:
                times.append(1000 * (time.perf_counter() - start))
        print(f"{title}: {np.median(times):.2f} ms for a 640x480 frame with a walker in it")
    eager = FrameGraph(load_network(model.folder / WEIGHTS_FILE))
    example = model.reference()["embed"].astype(np.float32)
    with torch.inference_mode():
        peer = milliseconds(
            lambda one: eager(torch.from_numpy(one[None]).permute(0, 3, 1, 2)), example
        )
    for variant in model.manifest.graphs["embed"]:
        took = milliseconds(replace(model, variant=variant).engine("embed"), example)
        print(f"{variant}: {took:.3f} ms, {peer / took:.1f} times as fast as PyTorch's {peer:.3f}")


if __name__ == "__main__":
    {one.__name__: one for one in (table, ablations, speed)}[sys.argv[1]](*sys.argv[2:])

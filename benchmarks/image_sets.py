"""The figures in docs/image-sets.md.

python benchmarks/image_sets.py table DATA [BUNDLE]    with a bundle, its embeddings are candidates
python benchmarks/image_sets.py pictures DATA FILE.png
python benchmarks/image_sets.py strangers DATA         the shipped bundle's calibration
python benchmarks/image_sets.py fusion DATA FACE_BUNDLE
"""

import os
import sys
import time
from collections import defaultdict
from pathlib import Path

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

import numpy as np
from matplotlib.figure import Figure

from edge_export.recipes.subspace import DIMENSIONS, Sets, choose, fitted, solve
from edge_export.training.genetic import Breeding, evolve, warm_start
from edge_runtime.capture.files import clips_of, identities_in
from edge_runtime.capture.images import read_image
from edge_runtime.domain.modality import Sample
from edge_runtime.domain.settings import Settings
from edge_runtime.evaluation.dataset import acquire, list_items
from edge_runtime.evaluation.metrics import Comparisons
from edge_runtime.inference.bundle import Bundle
from edge_runtime.matching.tails import cautious, tail_of
from edge_runtime.modalities.image_set.features import PIXELS_SIDE
from edge_runtime.modalities.image_set.modality import Features
from edge_runtime.modalities.image_set.subspace import Method, similarities
from edge_runtime.pipeline import Pipeline

SEEDS = range(10)
NETWORKS = ("msm", "omsm", "gds", "ga")


def read(folder, features):
    """(classes, sets, views, features)"""
    return np.array(
        [
            [
                [features.vector(Sample({"image": read_image(file)})) for file in clip.files]
                for clip in clips_of(media, as_sets=True)
            ]
            for media in identities_in(folder).values()
        ]
    )


def split(name, vectors, seed, training):
    """`training` sets of each class train. A class with one set is first dealt into five."""
    rng = np.random.default_rng(seed)
    sides = [], []
    for label, sets in enumerate(vectors):
        dealt = (
            rng.permutation(sets) if len(sets) > 1 else np.array_split(rng.permutation(sets[0]), 5)
        )
        for place, own in enumerate(dealt):
            sides[place >= training].append((own, label))
    return [
        Sets(name, [own for own, _ in side], np.array([one for _, one in side])) for side in sides
    ]


def scores(method, training, test):
    references, probes = (
        np.stack([method.basis(own) for own in side.vectors]) for side in (training, test)
    )
    return similarities(probes, references)


def accuracy(method, training, test):
    return 100 * np.mean(
        training.labels[scores(method, training, test).argmax(axis=1)] == test.labels
    )


def table(data, bundle=None):
    kinds = {name: Features.plain(name) for name in ("pixels", "edges")}
    kinds |= {"bundle": Features.of(Bundle.load(bundle))} if bundle else {}
    for folder, counts in (("eth-80", (5, 2)), ("coil-20", (1,))):
        vectors = {name: read(Path(data, "objects", folder), kind) for name, kind in kinds.items()}
        for count in counts:
            results, slowest = defaultdict(list), 0
            for seed in SEEDS:
                splits = {name: split(name, own, seed, count) for name, own in vectors.items()}
                tried = []
                for name, (training, test) in splits.items():
                    sets, method = choose([training], DIMENSIONS)
                    for network in NETWORKS:
                        start, problem = time.perf_counter(), sets.problem(method)
                        solution = solve(problem, network, Breeding(), seed)
                        slowest = max(slowest, time.perf_counter() - start)
                        rate = accuracy(fitted(method, problem, solution), training, test)
                        results[name, network].append(rate)
                        tried.append((problem.accuracy(solution), problem.fitness(solution), rate))
                results["chosen on the training sets", ""].append(
                    max(tried, key=lambda one: one[:2])[2]
                )
            print(f"{folder}, {count} training sets a class; the slowest fit took {slowest:.1f} s")
            for key, rates in results.items():
                print(" ", *key, f"{np.mean(rates):.1f} +- {np.std(rates):.1f}", flush=True)


def pictures(data, file):
    vectors = read(Path(data, "objects/eth-80"), Features.plain("pixels"))
    training, test = split("pixels", vectors, 0, 5)
    sets, method = choose([training], DIMENSIONS)
    problem, rng = sets.problem(method), np.random.default_rng(0)
    best, curve = evolve(problem, Breeding(), rng)
    solutions = {name: solve(problem, name, Breeding(), 0) for name in NETWORKS[:3]} | {"ga": best}
    methods = {name.upper(): fitted(method, problem, one) for name, one in solutions.items()}
    figure = Figure((10, 8), layout="constrained")
    top, middle, bottom = figure.subfigures(3, 1, height_ratios=(3, 3, 2))
    spread, fitness = top.subplots(1, 2)
    starts = warm_start(problem, 1000, rng)
    spread.hist(
        [accuracy(fitted(method, problem, one), training, test) for one in starts],
        np.arange(1.25, 102, 2.5),
        color="0.6",
    )
    for name, colour in (("OMSM", "C0"), ("GDS", "C1")):
        spread.axvline(accuracy(methods[name], training, test), color=colour, label=name, ls="--")
    spread.set(title="1,000 initialisations", xlabel="accuracy on unseen sets (%)")
    spread.legend()
    fitness.plot(curve)
    fitness.set(title="The best fitness", xlabel="iteration")
    for axes, (name, one) in zip(middle.subplots(1, 4), methods.items(), strict=True):
        shown = axes.imshow(scores(one, training, test), vmin=0, vmax=1)
        axes.set(title=name, xticks=[], yticks=[], xlabel="training sets", ylabel="unseen sets")
    middle.colorbar(shown, ax=middle.axes, shrink=0.7)
    for axes, name in zip(bottom.subplots(3), list(methods)[1:], strict=True):
        rows = methods[name].projection
        ends = [row / np.abs(row).max() for row in (*rows[:10], *rows[-10:])]
        tiles = [np.pad(row.reshape(PIXELS_SIDE, -1), 1, constant_values=1) for row in ends]
        axes.imshow(np.hstack(tiles), cmap="gray")
        axes.set(ylabel=f"{name}\n{len(rows)}", xticks=[], yticks=[], frame_on=False)
    bottom.suptitle("The first ten and the last ten basis vectors")
    figure.savefig(file, dpi=80)


def strangers(data):
    """The worst set and size sets the bar. The objects of one category count as strangers."""
    calibration, method, rng = None, Method(12), np.random.default_rng(0)
    for folder in ("objects/coil-20", "objects/eth-80", "face/orl"):
        vectors = read(Path(data, folder), Features.plain("edges"))
        things = vectors.reshape(-1, *vectors.shape[2:])
        for size in (3, 5, 14, 41):
            bases = np.stack(
                [method.basis(rng.permutation(own)[:size]) for own in things for _ in range(3)]
            )
            owners = np.arange(len(things)).repeat(3)
            impostors = similarities(bases, bases)[owners[:, None] != owners]
            tail = tail_of(impostors, folder.partition("/")[2], len(things), is_cosine=True)
            print(
                folder, size, f"{tail.threshold(0.01):.3f} {tail.scale:.3f} {impostors.max():.3f}"
            )
            calibration = cautious(tail, calibration)
    print(calibration)


def fusion(data, faces):
    """Each side's images as one subspace, beside the best pair and the mean over the probes."""
    runs = [(Bundle.shipped("palm"), name) for name in ("palm/casia-hands", "palm/casia-crops")]
    for bundle, name in [*runs, (Bundle.load(faces), "face/lfw")]:
        pipeline = Pipeline.load(bundle, Settings(), cropped="crops" in name)
        sides = defaultdict(list), defaultdict(list)
        for one in (acquire(pipeline, item) for item in list_items(Path(data, name))):
            if one.template:
                sides[one.item.is_probe][one.item.identity].append(one.template)
        people = [who for who in sides[0] if min(len(side[who]) for side in sides) > 1]
        enrolled, shown = ([side[who] for who in people] for side in sides)
        flat, ends = [one for own in enrolled for one in own], np.cumsum([0, *map(len, enrolled)])
        pairs = [
            np.maximum.reduceat(
                [pipeline.modality.index.score(one, flat) for one in own], ends[:-1], axis=1
            )
            for own in shown
        ]
        tried = {
            "best pair": [own.max(0) for own in pairs],
            "frames fused": [own.mean(0) for own in pairs],
        }
        for dimension in (1, 2):
            probes, references = (
                np.stack(
                    [
                        Method(dimension).basis(
                            np.array(
                                [
                                    one.detail.get("vector", one.detail.get("fine")).ravel()
                                    for one in own
                                ],
                                np.float32,
                            )
                        )
                        for own in side
                    ]
                )
                for side in (shown, enrolled)
            )
            tried[f"subspace of {dimension}"] = similarities(probes, references)
        is_genuine = np.eye(len(people), dtype=bool).ravel()
        for way, matrix in tried.items():
            comparisons = Comparisons(np.ravel(matrix), is_genuine, is_genuine * 0)
            misses = comparisons.at_false_match_rate(1e-4).false_non_matches
            print(
                f"{name}, {way}: EER {comparisons.equal_error().mean_error:.2%},",
                f"{misses.count} of {misses.total} missed at 1e-4",
            )


if __name__ == "__main__":
    parts = {one.__name__: one for one in (table, pictures, strangers, fusion)}
    parts[sys.argv[1]](*sys.argv[2:])

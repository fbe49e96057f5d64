"""The figures in docs/texture.md: python benchmarks/texture.py FOLDER [GLOB GLOB]

FOLDER has a sub-folder for each material. The globs pick the images under each of two lights.
"""

import os
import sys
from itertools import permutations, product
from pathlib import Path
from types import SimpleNamespace

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

import numpy as np
from skimage.feature import local_binary_pattern
from timing import milliseconds

from edge_runtime.capture.images import read_image
from edge_runtime.domain.modality import Entry
from edge_runtime.evaluation.dataset import list_items
from edge_runtime.matching.gallery import Gallery
from edge_runtime.matching.tails import cautious, tail_of
from edge_runtime.modalities.texture.default import distances_to
from edge_runtime.modalities.texture.joint import JointMaps
from edge_runtime.modalities.texture.modality import Texture, joint

REFERENCES = 1360  # as many as Outex has
RINGS, WEIGHTS = ("1,8", "2,16"), ("even", "barycentre")
DESCRIPTORS = [  # the rows of the paper's Table 2
    *(
        JointMaps("channels", ring, distance=one)
        for one in ("log-likelihood", "l2")
        for ring in RINGS
    ),
    *(
        JointMaps(colour, ring, weights)
        for colour, weights, ring in product(("channels", "chromaticity"), WEIGHTS, RINGS)
    ),
    *(
        JointMaps(colour, ring, weights)
        for colour, ring, weights in product(("gray-world", "von-kries"), ("none", *RINGS), WEIGHTS)
    ),
]


def ranks(distances, is_same):
    """The place of the first right answer. A tie counts against it."""
    return 1 + (~is_same & (distances <= np.where(is_same, distances, np.inf).min(1)[:, None])).sum(
        1
    )


def main(folder, first="1_*", second="2_*"):
    items = list_items(Path(folder), first, second)
    images = [read_image(item.path, is_colour=True) for item in items]
    names = np.array([item.identity for item in items])
    lights = [np.array([item.is_reference == one for item in items]) for one in (True, False)]
    materials = np.array([name.rpartition("-")[0] or name for name in names])
    chose = np.isin(materials, sorted(set(materials))[::2])
    print("Descriptor | AMP, rate and mean rank in each direction | rate on the other materials")
    default = Texture()
    statistics = SimpleNamespace(
        score=lambda one, many: -distances_to(one, np.stack([other.key for other in many]))
    )
    models = {str(maps): joint(maps) for maps in DESCRIPTORS}
    models |= {"default, without the layout": Texture(index=statistics), "default": default}
    for title, model in models.items():
        templates = np.array([model.describe(image) for image in images])
        cells, unseen = [], []
        for gallery, probes in permutations(lights):
            references = list(templates[gallery])
            scores = np.array([model.index.score(one, references) for one in templates[probes]])
            is_same = names[probes, None] == names[gallery]
            places = ranks(-scores, is_same)
            percentile = np.mean((gallery.sum() - places) / (gallery.sum() - 1))
            cells.append(f"{percentile:.4f} {np.mean(places == 1):.1%} {places.mean():.1f}")
            unseen.append(np.mean(places[~chose[probes]] == 1))
        print(f"{title} | {' | '.join(cells)} | {np.mean(unseen):.1%}", flush=True)
    impostors = [  # under one light, where strangers are most alike
        default.index.score(one, list(templates[light & (names > name)]))
        for light in lights
        for one, name in zip(templates[light], names[light], strict=True)
        if name != max(names)
    ]
    tail = tail_of(np.concatenate(impostors), Path(folder).name, len(set(names)), is_cosine=True)
    print(cautious(tail, None))

    def theirs():
        planes = (local_binary_pattern(images[0][..., one], 16, 2, "uniform") for one in range(3))
        return [np.bincount(plane.astype(int).ravel(), minlength=18) for plane in planes]

    ours, peer = (
        milliseconds(lambda: JointMaps("channels").describe(images[0]), 20),
        milliseconds(theirs, 20),
    )
    print(f"LBP(2,16): {ours:.2f} ms, scikit-image {peer:.2f} ms: {peer / ours:.1f} times as fast")
    for title, model in (("VK", joint(JointMaps("von-kries"))), ("default", default)):
        templates = np.resize([model.describe(image) for image in images[1:]], REFERENCES)
        gallery = Gallery(model.index, templates.__getitem__)
        gallery.update(
            (), [Entry(row, str(row // 20), one.key) for row, one in enumerate(templates)]
        )
        took = milliseconds(
            lambda model=model, gallery=gallery: gallery.search(model.describe(images[0])), 20
        )
        print(f"{title}, from an image to its answer among {REFERENCES}: {took:.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])

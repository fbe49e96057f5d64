"""Palms by the hundred thousand, on one thread. The crowd is synthetic, and has no samples.

python benchmarks/scale.py DATA FOLDER    (it needs faiss-cpu, and 20 GB in FOLDER)
"""

import os
import statistics
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1", "OMP_NUM_THREADS": "1"}

import faiss
import numpy as np
from timing import command, milliseconds

from edge_runtime import Recognizer
from edge_runtime.domain.modality import Entry
from edge_runtime.evaluation.bench import IMAGES, populate
from edge_runtime.evaluation.dataset import acquire, list_items
from edge_runtime.matching.decision import Evidence
from edge_runtime.matching.gallery import Gallery, Search
from edge_runtime.modalities.palm import sieve

RESIDENT = """
import sys, time
start = time.perf_counter()
from edge_runtime import Recognizer
from edge_runtime.simulation import camera
with Recognizer.open(sys.argv[1]) as recognizer:
    recognizer.registry().refresh()
    ready, times = time.perf_counter() - start, []
    for turn in range(5):
        hand = camera.hand_of(time.time_ns() % 10**9)
        frames = [camera.photograph(hand, shot) for shot in range(3)]
        start = time.perf_counter()
        recognizer.enroll(str(start), frames)
        times.append(1000 * (time.perf_counter() - start))
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1000
print(f"  ready in {ready:.1f} s; one more enrolled in {sorted(times)[2]:.0f} ms; {peak:.0f} MB")
"""


def misses(search, probes, policy):
    return sum(Evidence(policy).add(search(one.template)) != one.item.identity for one in probes)


def exhaustive(index, references, comparisons):
    """Align with all of these references."""
    templates = [one.template for one in references]

    def search(probe):
        best = {}
        for score, one in sorted(
            zip(index.score(probe, templates), references, strict=True), key=lambda pair: -pair[0]
        ):
            best.setdefault(one.item.identity, float(score))
        return Search(best, comparisons)

    return search


def crowd(home, people, references, probes):
    is_new = not home.exists()
    with Recognizer.open(home) as recognizer:
        registry = recognizer.registry(create=True)
        if is_new:
            populate(registry, people)
        print(f"{people:,} palms", flush=True)
        subprocess.run([sys.executable, "-c", RESIDENT, home], check=True)
        index, policy, real = registry.pipeline.modality.index, registry.pipeline.policy, {}
        gallery = Gallery(index, lambda one: real.get(one) or registry.templates.template(one))
        with registry.database.transaction(write=False):
            gallery.update(*registry.templates.changes(0)[1:])
        real |= {-1 - row: one.template for row, one in enumerate(references)}
        gallery.update(
            (),
            [
                Entry(-1 - row, one.item.identity, one.template.key)
                for row, one in enumerate(references)
            ],
        )
        peer, rng = faiss.IndexFlatIP(512), np.random.default_rng(0)
        peer.add(rng.standard_normal((IMAGES * people, 512), np.float32))
        query = rng.standard_normal((1, 512), np.float32)
        pairs = [
            (
                milliseconds(partial(gallery.search, one.template)),
                milliseconds(partial(peer.search, query, 4)),
            )
            for one in probes[::2]
        ]
        ours, theirs = map(statistics.median, zip(*pairs, strict=True))
        print(f"  search {ours:.2f} ms, faiss {theirs:.2f} ms: {theirs / ours:.1f} times as fast")
        # Leaving the crowd out of the alignment can only lower that side's misses.
        everyone = exhaustive(index, references, IMAGES * people)
        print(
            f"  missed of {len(probes)}: {misses(gallery.search, probes, policy)} shortlisted,",
            f"{misses(everyone, probes, policy)} by aligning",
        )


def upkeep(home):
    os.environ["EDGEID_PASSPHRASE"] = "for the benchmark"
    with Recognizer.open(home) as recognizer:
        leaver = recognizer.people()[0].id
    backup = home.with_suffix(".backup")
    for words in (
        ("people", "remove", leaver, "--yes"),
        ("backup", backup),
        ("restore", backup, "--yes"),
    ):
        print(f"  {words[0]}: {command(*words, '--home', home)}", flush=True)
    backup.unlink()


def real_palms(pipeline, references, probes):
    """The sieve keeps the shares that it does of 10,000 palms. Five are then aligned."""
    sieve.FEWEST_PAIRS, sieve.FEWEST_KEYS = 0, 1
    index, policy = pipeline.modality.index, pipeline.policy
    gallery = Gallery(index, lambda row: references[row].template)
    gallery.update(
        (), [Entry(row, one.item.identity, one.template.key) for row, one in enumerate(references)]
    )
    everyone = exhaustive(index, references, len(references))
    print(
        f"{len(references)} real images; missed of {len(probes)}:",
        f"{misses(gallery.search, probes, policy)} by the shortlist,",
        f"{misses(everyone, probes, policy)} by aligning",
        flush=True,
    )


def read(folder, cropped):
    with Recognizer.open(cropped=cropped) as recognizer:
        pipeline, items = recognizer.pipeline, list_items(folder)
    usable = [one for item in items if (one := acquire(pipeline, item)).template]
    return pipeline, *(
        [one for one in usable if one.item.is_probe == side] for side in (False, True)
    )


def main(data, folder):
    pipeline, references, probes = read(Path(data, "palm/casia-hands"), cropped=False)
    for people in (10_000, 100_000):
        crowd(Path(folder, str(people)), people, references, probes)
        upkeep(Path(folder, str(people)))
    _, others, more = read(Path(data, "palm/polyu-crops"), cropped=True)
    others, more = (
        [replace(one, item=replace(one.item, identity=f"u{one.item.identity}")) for one in side]
        for side in (others, more)
    )
    real_palms(pipeline, references + others, probes + more[::6])


if __name__ == "__main__":
    main(*sys.argv[1:])

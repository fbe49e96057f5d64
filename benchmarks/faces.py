"""Faces: the dlib bundle beside face_recognition, and face-wavelet by its paper's protocol.

python benchmarks/faces.py lfw DATA BUNDLE         (needs dlib and face_recognition_models)
python benchmarks/faces.py paper DATA BUNDLE
"""

import hashlib
import os
import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

import numpy as np
from PIL import Image
from sklearn.neural_network import MLPClassifier

from edge_export.recipes import face_wavelet
from edge_export.samples import Seen
from edge_runtime import EdgeIdError, Recognizer
from edge_runtime.capture.files import identities_in, media_in
from edge_runtime.capture.images import read_image
from edge_runtime.domain.modality import Capture, Entry, Framing, Sample
from edge_runtime.domain.settings import Settings
from edge_runtime.evaluation.metrics import Comparisons
from edge_runtime.inference.bundle import Bundle
from edge_runtime.matching.decision import Evidence, Policy
from edge_runtime.matching.gallery import Gallery
from edge_runtime.modalities.face import eigenfaces
from edge_runtime.modalities.face.svm import KERNELS
from edge_runtime.modalities.face.wavelet import Wavelet
from edge_runtime.pipeline import Pipeline


class Peer:
    """face_recognition's default calls into dlib. The package fails on current setuptools."""

    def __init__(self):
        from importlib.util import find_spec

        import dlib

        models = Path(find_spec("face_recognition_models").origin).with_name("models")
        self._find = dlib.get_frontal_face_detector()
        self._shape = dlib.shape_predictor(str(models / "shape_predictor_5_face_landmarks.dat"))
        weights = models / "dlib_face_recognition_resnet_model_v1.dat"
        self._network = dlib.face_recognition_model_v1(str(weights))

    def encode(self, path):
        """The face nearest the middle, which is the labelled one."""
        image = np.array(Image.open(path).convert("RGB"))
        if not (faces := self._find(image, 1)):
            return None
        face = min(faces, key=lambda one: abs(one.center().x - 125) + abs(one.center().y - 125))
        return np.array(self._network.compute_face_descriptor(image, self._shape(image, face), 1))


def equal_error(vectors, likeness):
    first, second = ([path for path in vectors if path.name[0] == session] for session in "12")
    scores = likeness(*(np.array([vectors[path] for path in half]) for half in (second, first)))
    same = np.array([[probe.parent == one.parent for one in first] for probe in second])
    point = Comparisons(scores.ravel(), same.ravel(), same.ravel() * 0).equal_error()
    misses = point.false_non_matches
    return (
        f"EER {point.mean_error:.3%} ({misses.count} of {misses.total}), on {len(vectors)} images"
    )


def distances(first, second):
    return np.linalg.norm(first[:, None] - second, axis=2)


def lfw(data, bundle):
    people = identities_in(Path(data, "face/lfw"))
    paths, strangers = media_in(Path(data, "face/lfw")), media_in(Path(data, "face/lfw-strangers"))
    for enrolled in (4, 2):
        with TemporaryDirectory() as home, Recognizer.open(home, model=bundle) as recognizer:
            refused = []
            for name, own in people.items():
                try:
                    recognizer.enroll(name, own[:enrolled])
                except EdgeIdError:
                    refused.append(name)
            accepted = sum(bool(recognizer.identify(path)) for path in strangers)
            print(f"{enrolled} images each: {len(refused)} not enrolled; {accepted} strangers in")
            if enrolled == 2:
                _probe(recognizer, [path for path in paths if path.name[0] == "2"], refused)
                _beside_peer(recognizer, paths, strangers)


def _probe(recognizer, probes, refused):
    answers = {path: recognizer.identify(path).person for path in probes}
    known = [path for path in probes if path.parent.name not in refused]
    missed = sum(answers[path] != path.parent.name for path in known)
    wrong = sum(answers[path] not in (None, path.parent.name) for path in probes)
    print(f"missed {missed} of {len(known)}; {wrong} taken for someone else")


def _beside_peer(recognizer, paths, strangers):
    peer, theirs, ours, times = Peer(), {}, {}, ([], [])
    for path in paths:
        began = time.perf_counter()
        theirs[path] = peer.encode(path)
        times[0].append(time.perf_counter() - began)
        began = time.perf_counter()
        recognizer.identify(path)
        times[1].append(time.perf_counter() - began)
        capture = recognizer.pipeline.capture(read_image(path, is_colour=True))
        ours[path] = capture.template.detail["vector"] if isinstance(capture, Capture) else None
    theirs, ours = ({k: v for k, v in one.items() if v is not None} for one in (theirs, ours))
    print("face_recognition:", equal_error(theirs, lambda one, other: -distances(one, other)))
    print("edgeid:", equal_error(ours, lambda one, other: one @ other.T))
    shared = {path: ours[path] for path in ours if path in theirs}
    print("edgeid, where both found a face:", equal_error(shared, lambda one, other: one @ other.T))
    outsiders = np.array([one for one in map(peer.encode, strangers) if one is not None])
    nearest = distances(outsiders, np.array(list(theirs.values()))).min(axis=1)
    print(
        f"face_recognition's default lets in {(nearest <= 0.6).sum()} of {len(nearest)} strangers"
    )
    slow, fast = (1000 * statistics.median(one) for one in times)
    print(
        f"file to decision: {fast:.2f} ms, against {slow:.1f} ms: {slow / fast:.1f} times as fast"
    )


def protocols(data):
    """The first five images of the first people enrol. All other images probe."""
    for name, enrolled in (("orl", 32), ("yale", 12)):
        people = list(identities_in(Path(data, "face", name)).values())
        training = [own[:5] for own in people[:enrolled]]
        probes = [
            (path, label if label < enrolled else None)
            for label, own in enumerate(people)
            for path in own[5 * (label < enrolled) :]
        ]
        yield name, training, probes
        seen = {_digest(path) for own in training for path in own}
        distinct = {_digest(path): (path, label) for path, label in probes}
        if len(unique := [one for key, one in distinct.items() if key not in seen]) < len(probes):
            yield f"{name} without duplicates", training, unique


def _digest(path):
    return hashlib.sha256(read_image(path).tobytes()).digest()


def score(name, modality, policy, training, probes, read):
    """Closed-set: the nearest person, for those enrolled. Open-set: the door's answer, for all."""
    made = [
        (label, modality.encode(read(path))) for label, own in enumerate(training) for path in own
    ]
    gallery = Gallery(modality.index, lambda row: made[row][1])
    gallery.update((), [Entry(row, str(label), one.key) for row, (label, one) in enumerate(made)])
    searches = [(gallery.search(modality.encode(read(path))), label) for path, label in probes]
    closed = [search.nearest == str(label) for search, label in searches if label is not None]
    for rule, rate in policy.items():
        answers = [(Evidence(rate).add(search), label) for search, label in searches]
        right = sum(str(answer) == str(label) for answer, label in answers)
        let_in = sum(answer is not None and label is None for answer, label in answers)
        print(
            f"  {name}, {rule}: closed {np.mean(closed):.2%}; open {right / len(probes):.2%} "
            f"({right} of {len(probes)}; {let_in} strangers in)"
        )


def paper(data, bundle):
    pipeline = Pipeline.load(Bundle.load(bundle), Settings())
    faces, samples = pipeline.modality.sampler, {}

    def read(path):
        if path not in samples:
            samples[path] = faces.reader(Framing()).feed(read_image(path))
        assert isinstance(samples[path], Sample), path
        return samples[path]

    for name, training, probes in protocols(data):
        print(name)
        score("face", pipeline.modality, {"default": pipeline.policy}, training, probes, read)
        people = {
            str(label): [Seen(one, read(one), None) for one in own]
            for label, own in enumerate(training)
        }
        for features, levels in (("wavelet", 2), ("no wavelet", 0)):
            fit, calibration = face_wavelet.fit_people(
                people, face_wavelet.low_pass(levels), lambda text: print(" ", text)
            )
            policies = {"default": Policy.of(calibration), "balanced": balanced(fit, calibration)}
            for kernel in [*KERNELS, None] if levels else ["polynomial"]:
                machine = face_wavelet.fit_machine(fit, kernel) if kernel else {}
                modality = Wavelet(faces, replace(fit, machine=machine))
                score(
                    f"{features}, {kernel or 'k-NN alone'}",
                    modality,
                    policies,
                    training,
                    probes,
                    read,
                )
            if levels:
                _network(fit, policies, probes, read)


def balanced(fit, calibration):
    """The rate with the fewest errors on the training images, each left out in turn."""
    varied = eigenfaces.varied_features(fit.faces, fit.low_pass, fit.weights)
    own, other, folds = [], [], fit.labels % eigenfaces.FOLDS
    for is_out in (np.arange(len(folds)) % 5 == turn for turn in range(5)):
        vectors = eigenfaces.fit_projection(varied[~is_out], fit.labels[~is_out])(varied[:, 0])
        is_same = fit.labels[is_out, None] == fit.labels[~is_out]
        own.extend((vectors[is_out] @ vectors[~is_out].T * is_same).max(axis=1))
    for is_out in (folds == fold for fold in np.unique(folds)):
        vectors = eigenfaces.fit_projection(varied[~is_out], fit.labels[~is_out])(varied[:, 0])
        other.extend((vectors[is_out] @ vectors[~is_out].T).max(axis=1))

    def errors(policy):
        threshold = policy.threshold(len(fit.labels))
        return np.mean(np.array(own) < threshold) + np.mean(np.array(other) >= threshold)

    return min((Policy(calibration, rate) for rate in np.geomspace(0.01, 0.95, 40)), key=errors)


def _network(fit, policies, probes, read):
    """The paper's network in the SVM's place, with the same test on the nearest image."""
    network = MLPClassifier((100,), max_iter=2000, random_state=0).fit(fit.vectors, fit.labels)
    vectors = np.array([fit.vector(eigenfaces.views_of(read(path))) for path, _ in probes])
    named, truth = (
        network.predict(vectors),
        np.array([-1 if one is None else one for _, one in probes]),
    )
    nearest = np.where(named[:, None] == fit.labels, vectors @ fit.vectors.T, 0).max(axis=1)
    for rule, policy in policies.items():
        answers = np.where(nearest >= policy.threshold(len(fit.labels)), named, -1)
        print(
            f"  wavelet, network, {rule}: closed {np.mean((named == truth)[truth >= 0]):.2%}; "
            f"open {np.mean(answers == truth):.2%} ({(answers[truth < 0] >= 0).sum()} strangers in)"
        )


if __name__ == "__main__":
    {"lfw": lfw, "paper": paper}[sys.argv[1]](*sys.argv[2:])

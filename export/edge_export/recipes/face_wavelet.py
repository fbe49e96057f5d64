"""`face-wavelet`, fitted to a site's people. Its settings are chosen on their images alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pywt
from sklearn.svm import SVC

from edge_export.convert.bundles import Contents, Published, publish
from edge_export.convert.source import ExportError, Remark
from edge_export.recipes.plan import Plan
from edge_export.samples import Reading, Seen
from edge_export.training.people import read_identities
from edge_runtime.domain.arrays import Array, Arrays
from edge_runtime.evaluation.metrics import Comparisons
from edge_runtime.inference.manifest import Calibration, Training
from edge_runtime.modalities.face import eigenfaces
from edge_runtime.modalities.face.svm import KERNELS
from edge_runtime.modalities.face.wavelet import Fit, digest

WAVELET, LEVELS = "bior2.2", 2
PENALTY = 10
FEWEST_PEOPLE, MOST_IMAGES = 10, 3000
VIEW_WEIGHTS = {"head and face": (1, 1), "head": (1, 0), "face": (0, 1)}


def carry_out(plan: Plan, reading: Reading, remark: Remark) -> Published:
    assert plan.folder
    people = read_identities(plan.folder, reading, remark)
    fit, calibration = fit_people(people, low_pass(), remark)
    fit = replace(fit, machine=fit_machine(fit, plan.options["kernel"]))
    training = Training(
        f"{len(people)} people's faces, which it holds.",
        "It is personal data: their consent and terms apply to it.",
        plan.command,
    )
    contents = Contents("face", training, calibration=calibration)
    reading.equip(contents)
    contents.add_asset("fit", "fit.npz", fit.pack())
    return publish(contents, plan.out)


def low_pass(levels: int = LEVELS) -> Array:
    """The approximation band, as a matrix."""
    bands = pywt.wavedec(np.eye(eigenfaces.SIZE), WAVELET, "periodization", levels, axis=0)
    return np.asarray(bands[0], np.float32)


def fit_people(
    people: dict[str, list[Seen]], matrix: Array, remark: Remark
) -> tuple[Fit, Calibration]:
    everyone: Sequence[tuple[int, str, Seen]] = [
        (label, name, seen) for label, (name, own) in enumerate(people.items()) for seen in own
    ]
    if len(people) < FEWEST_PEOPLE or len(everyone) > MOST_IMAGES:
        raise ExportError(
            f"face-wavelet takes at least {FEWEST_PEOPLE} people with two usable images, and at "
            f"most {MOST_IMAGES:,} images. There are {len(people)} and {len(everyone):,}."
        )
    faces = np.stack([eigenfaces.views_of(seen.sample) for *_, seen in everyone])
    labels = np.array([label for label, *_ in everyone])
    names = np.array([digest(name) for _, name, _ in everyone])

    def error(weights: Array) -> float:
        varied = eigenfaces.varied_features(faces, matrix, weights)
        genuine, impostor = eigenfaces.unseen_scores(varied, labels)
        scores = np.concatenate([genuine, impostor])
        is_genuine = np.arange(len(scores)) < len(genuine)
        return Comparisons(scores, is_genuine, is_genuine * 0).equal_error().mean_error

    errors = {views: error(np.array(weights)) for views, weights in VIEW_WEIGHTS.items()}
    best = min(errors, key=errors.__getitem__)
    remark(f"It looks at the {best}, for an EER of {errors[best]:.1%} on people left out in turn.")
    return Fit.of(faces, labels, names, matrix, np.array(VIEW_WEIGHTS[best], np.float32))


def fit_machine(fit: Fit, kernel: str) -> Arrays:
    machine = SVC(C=PENALTY, kernel="precomputed").fit(
        KERNELS[kernel](fit.vectors @ fit.vectors.T), fit.labels
    )
    return {
        "kernel": np.array(kernel),
        "support": fit.vectors[machine.support_],
        "starts": np.cumsum(machine.n_support_) - machine.n_support_,
        "coefficients": machine.dual_coef_.astype(np.float32),
        "intercepts": machine.intercept_.astype(np.float32),
        "classes": machine.classes_,
    }

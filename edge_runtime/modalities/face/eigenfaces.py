"""Wavelet features and their PCA, after Fleah and Al-Aubi, "A Face Recognition System Based on
Principal Component Analysis-Wavelet and Support Vector Machines" (2019).

A face is `views`: a stack of small grey pictures. The wavelet's two levels are linear, so one
matrix, `low_pass`, stands for them on each side of a picture.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.capture.images import in_colours
from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Sample
from edge_runtime.modalities.face.align import DLIB, framed

SIZE = 64
VIEWS = (DLIB.reframed(190, 58, 2 * SIZE), DLIB.reframed(150, 66, 2 * SIZE))  # head, and face
LIGHT_SIGMA = 8
COMPONENTS = 200
SHRINKAGE = 0.1
FOLDS = 5
NUDGES = ((0, 1, 2, 0), (0, 1, 0, 2), (4, 1, 0, -1), (0, 1.06, -1, 0))  # degrees, scale, x, y


@dataclass(frozen=True)
class Projection:
    mean: Array
    basis: Array

    def __call__(self, features: Array) -> Array:
        vectors = (features - self.mean) @ self.basis
        return np.asarray(
            vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9, None)
        )


def views_of(sample: Sample) -> Array:
    large = (in_colours(framed(sample, view), is_colour=False) for view in VIEWS)
    return np.stack([cv2.resize(one, (SIZE, SIZE), interpolation=cv2.INTER_AREA) for one in large])


def features(views: Array, low_pass: Array, weights: Array) -> Array:
    """The head keeps its shading, as in the paper. The face has the room's light divided out."""
    head, face = map(_stretched, views)
    relief = np.log(face + 0.1)
    relief -= cv2.GaussianBlur(relief, (0, 0), LIGHT_SIGMA)
    relief = np.tanh(relief / (2 * np.abs(relief).mean() + 1e-6))
    bands = (low_pass @ np.stack([head, relief]) @ low_pass.T).reshape(len(VIEWS), -1)
    bands -= bands.mean(axis=1, keepdims=True)
    bands /= np.linalg.norm(bands, axis=1, keepdims=True) + 1e-9
    return np.asarray((bands * weights[:, None])[weights > 0].ravel(), np.float32)


def varied_features(faces: Array, low_pass: Array, weights: Array) -> Array:
    """(faces, variations, features): each face itself, mirrored, and aligned a little wrongly."""
    return np.array(
        [[features(one, low_pass, weights) for one in _varied(views)] for views in faces]
    )


def fit_projection(varied: Array, labels: Array) -> Projection:
    """PCA, and then whitening of what varies within a person, which the paper does not have."""
    rows = varied.reshape(-1, varied.shape[-1]).astype(np.float64)
    mean = rows.mean(axis=0)
    count = min(COMPONENTS, len(rows) - len(np.unique(labels)))
    axes = np.linalg.svd(rows - mean, full_matrices=False)[2][:count].T
    within = varied @ axes
    for label in np.unique(labels):
        within[labels == label] -= within[labels == label].mean(axis=(0, 1))
    variances, directions = np.linalg.eigh(np.cov(within.reshape(len(rows), -1).T))
    basis = axes @ directions / np.sqrt(variances + SHRINKAGE * variances.mean())
    return Projection(mean.astype(np.float32), basis.astype(np.float32))


def unseen_scores(varied: Array, labels: Array) -> tuple[Array, Array]:
    """Genuine and impostor cosines, of people whom the projection was fitted without."""
    folds = np.unique(labels, return_inverse=True)[1] % FOLDS
    genuine, impostor = [], []
    for fold in np.unique(folds):
        is_out = folds == fold
        vectors = fit_projection(varied[~is_out], labels[~is_out])(varied[:, 0])
        scores, is_same = vectors[is_out] @ vectors.T, labels[is_out, None] == labels
        genuine.append(scores[is_same & ~np.eye(len(labels), dtype=bool)[is_out]])
        impostor.append(scores[~is_same])
    return np.concatenate(genuine), np.concatenate(impostor)


def _stretched(view: Array) -> Array:
    darkest, brightest = np.percentile(view, (1, 99))
    return np.asarray(((view - darkest) / (brightest - darkest + 1)).clip(0, 1), np.float32)


def _varied(views: Array) -> list[Array]:
    varied = [views, views[..., ::-1]]
    for number, (degrees, scale, x, y) in enumerate(NUDGES):
        move = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), degrees, scale)
        move[:, 2] += x, y
        moved = (
            cv2.warpAffine(one, move, one.shape, borderMode=cv2.BORDER_REPLICATE)
            for one in varied[number % 2]
        )
        varied.append(np.stack(list(moved)))
    return varied

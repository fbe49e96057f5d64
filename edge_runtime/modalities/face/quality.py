"""Judge a face's place in the frame, and its picture. Each check gives a hint, or None."""

import cv2
import numpy as np

from edge_runtime.capture.images import in_colours
from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Sample
from edge_runtime.domain.results import Hint
from edge_runtime.modalities.face.align import DLIB, framed

SMALLEST = 48  # pixels of the frame, from the brow to the chin
PROFILE = 0.75  # the nose's tip from the face's middle line, in distances between the eyes
DARKEST_MEAN = 20
SATURATED, MOST_SATURATED = 248, 0.7
LEAST_DETAIL = 0.045  # of the face's contrast, in lines as fine as the eyelids
INNER = DLIB.reframed(96, 76, 64)


def judge_place(landmarks: Array, shape: tuple[int, ...]) -> Hint | None:
    x, y = landmarks.real, landmarks.imag
    if min(x.min(), y.min()) < 0 or x.max() > shape[1] or y.max() > shape[0]:
        return Hint.OFF_CENTRE
    if abs(DLIB.square(landmarks).edge) < SMALLEST:
        return Hint.TOO_FAR
    left, right, nose, *mouth = landmarks
    eyes, down = (left + right) / 2, sum(mouth) / 2 - (left + right) / 2
    aside = abs(((nose - eyes) * np.conj(down)).imag) / max(abs(down), 1e-6)
    return Hint.TURNED_AWAY if aside > PROFILE * abs(right - left) else None


def judge_picture(sample: Sample) -> Hint | None:
    face = in_colours(framed(sample, INNER), is_colour=False).astype(np.float32)
    if face.mean() < DARKEST_MEAN:
        return Hint.TOO_DARK
    if np.mean(face >= SATURATED) > MOST_SATURATED:
        return Hint.TOO_BRIGHT
    detail = cv2.blur(face, (3, 3)) - cv2.blur(face, (5, 5))
    return Hint.BLURRED if detail.std() <= LEAST_DETAIL * face.std() else None

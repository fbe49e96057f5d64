"""Set a face upright by its five landmarks, in the frame that a model expects.

A face sample holds `image`, with room for the whole head, and its `landmarks` there.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.modality import Sample
from edge_runtime.modalities.geometry import Pyramid, Square


@dataclass(frozen=True)
class Framing:
    size: int
    landmarks: Array  # where they should lie
    weights: tuple[float, ...] = (1, 1, 0, 1, 1)  # the nose's tip swings as the head turns

    def square(self, landmarks: Array) -> Square:
        """By least squares, with one turn and one scale."""
        wanted, found = (
            np.average(points, 0, self.weights) for points in (self.landmarks, landmarks)
        )
        spread = self.landmarks - wanted
        step = np.vdot(self.weights * spread, landmarks - found) / np.vdot(
            self.weights * spread, spread
        )
        centre = found + step * ((self.size - 1) / 2 * (1 + 1j) - wanted)
        return Square(complex(centre), complex(step * self.size))

    def view(self, image: Image, landmarks: Array) -> Image:
        return Pyramid(image).view(self.square(landmarks), self.size, cv2.BORDER_REPLICATE)

    def reframed(self, side: float, middle_row: float, size: int) -> "Framing":
        """A square of `side` of this one's pixels, about this row, at a new size."""
        corner = complex((self.size - side) / 2, middle_row - (side - 1) / 2) - 0.5 - 0.5j
        return Framing(size, (self.landmarks - corner) * size / side - 0.5 - 0.5j, self.weights)


# Where YuNet's landmarks fall, on average, in the chips that dlib cuts for its own network.
DLIB = Framing(150, np.array([45.5 + 46j, 102.5 + 46j, 74 + 78j, 49.7 + 103j, 98.3 + 103j]))
ARCFACE = Framing(
    112,
    np.array([38.2946, 73.5318, 56.0252, 41.5493, 70.7299])
    + 1j * np.array([51.6963, 51.5014, 71.7366, 92.3655, 92.2041]),
    weights=(1,) * 5,
)
FRAMINGS = {"dlib": DLIB, "arcface": ARCFACE}
KEPT = DLIB.reframed(224, 60.5, 224)  # by whole pixels, so that dlib's chip is not resampled


def cut(frame: Pyramid, landmarks: Array, *, has_rival: bool = False) -> Sample:
    square = KEPT.square(landmarks)
    arrays = {
        "image": frame.view(square, KEPT.size, cv2.BORDER_REPLICATE),
        "landmarks": square.to_view(landmarks, KEPT.size).astype(np.complex64),
    }
    outline = DLIB.square(landmarks).corners()
    return Sample(arrays, outline=outline, has_rival=has_rival)


def already_cut(crop: Image) -> Sample:
    """A crop is taken to be aligned as ArcFace's are."""
    image = cv2.resize(crop, (ARCFACE.size, ARCFACE.size), interpolation=cv2.INTER_AREA)
    return Sample({"image": image, "landmarks": ARCFACE.landmarks.astype(np.complex64)})


def framed(sample: Sample, framing: Framing) -> Image:
    return framing.view(sample.arrays["image"], sample.arrays["landmarks"])

"""Cut the palm out of a frame, as a sample.

A palm sample holds `image`, whose middle CROP_SIZE pixels are the crop; `placement`, the crop's
centre and top edge in widths of the frame; and, if the palm was located, `landmarks` in `image`.
"""

import cv2
import numpy as np

from edge_runtime.domain.arrays import Image
from edge_runtime.domain.modality import Sample
from edge_runtime.modalities.geometry import Pyramid, Square
from edge_runtime.modalities.palm.locate import Sighting

CROP_SIZE = 128
CROP_SPANS = 1.45  # any wider takes in the hand's outline, which strangers have in common
CROP_DROP = 0.92  # spans below the valleys: just clear of the gaps between the fingers
KEPT_SIZE = 192  # a margin, so that a later model can choose another crop


def cut(frame: Pyramid, square: Square, sighting: Sighting | None = None) -> Sample:
    kept = square.grown(KEPT_SIZE / CROP_SIZE)
    arrays = {
        "image": frame.view(kept, KEPT_SIZE, cv2.BORDER_REFLECT),
        "placement": np.array([square.centre, square.edge], np.complex64) / frame.shape[1],
    }
    outline = square.corners()
    if sighting is None:
        return Sample(arrays, outline=outline)
    arrays["landmarks"] = kept.to_view(sighting.landmarks, KEPT_SIZE).astype(np.complex64)
    return Sample(arrays, sighting.side, outline)


def already_cut(crop: Image) -> Sample:
    image = cv2.resize(crop, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_AREA)
    return Sample({"image": image, "placement": np.array([0.5 + 0.5j, 1], np.complex64)})


def crop_of(sample: Sample) -> Image:
    image = sample.arrays["image"]
    margin = (len(image) - CROP_SIZE) // 2
    return image[margin : margin + CROP_SIZE, margin : margin + CROP_SIZE]

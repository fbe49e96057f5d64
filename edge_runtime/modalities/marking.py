"""A picture of where a subject was found, for a recorder. Colour is in OpenCV's order, BGR."""

import math

import cv2
import numpy as np

from edge_runtime.capture.images import to_opencv
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.modalities.geometry import Square

GREEN, RED = (80, 220, 80), (60, 60, 255)


def marked(frame: Image, crop: Square, landmarks: Array | None = None) -> Array:
    picture = to_opencv(frame)
    pen = math.ceil(max(frame.shape) / 400)
    outline = np.array([(corner.real, corner.imag) for corner in crop.corners()], np.int32)
    cv2.polylines(picture, [outline], True, GREEN, pen, cv2.LINE_AA)
    for point in () if landmarks is None else landmarks:
        cv2.circle(picture, (int(point.real), int(point.imag)), 3 * pen, RED, -1, cv2.LINE_AA)
    return picture

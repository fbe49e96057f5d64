"""What the descriptor network is shown of a crop."""

from collections.abc import Callable

import cv2
import numpy as np

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.modalities.enhance import CONTRAST_WINDOW, LIMIT, logarithm
from edge_runtime.modalities.palm.dust import remove_dust

RELIEF_KNEE = 0.12  # of log intensity: veins lie below this, eyes and dust above


def prepare(crop: Image, enhance: Callable[[Image], Array]) -> Array:
    """Two channels: the enhanced palm, and the crop's own relief.

    Only the verdict on quality sees the second, which keeps the dust and the true contrast.
    """
    log = logarithm(crop)
    relief = log - cv2.blur(log, CONTRAST_WINDOW)
    softened = cv2.divide(relief, np.abs(relief) + RELIEF_KNEE, scale=LIMIT)
    return cv2.merge([enhance(remove_dust(crop)), softened])

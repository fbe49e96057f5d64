"""Paint over dust, scratches and glints, which are the same for everyone who uses a window.

They stand out far more than any vein. Fainter dirt is left to the network, which is trained
to ignore it.
"""

import cv2
import numpy as np

from edge_runtime.domain.arrays import Image

OUTLIER = 8.0  # times the crop's median deviation from its smooth version
FRINGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))

_EDGES = np.arange(64) + 0.5


def remove_dust(crop: Image) -> Image:
    smooth = _without_small_things(crop)
    deviation = cv2.absdiff(cv2.blur(crop, (3, 3)), smooth)
    dust = cv2.threshold(deviation, OUTLIER * _median(deviation), 1, cv2.THRESH_BINARY)[1]
    if not cv2.hasNonZero(dust):
        return crop
    return cv2.copyTo(smooth, cv2.dilate(dust, FRINGE), crop.copy())


def _median(levels: Image) -> float:
    """Between whole levels, since it is often below the first."""
    counts = cv2.calcHist([levels], [0], None, [len(_EDGES)], [0, len(_EDGES)]).cumsum()
    return float(np.interp(levels.size / 2, counts, _EDGES))


def _without_small_things(crop: Image) -> Image:
    half = cv2.resize(crop, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # OpenCV's median is ten times slower on rows of 64 pixels than on slightly longer ones.
    wider = cv2.copyMakeBorder(half, 0, 0, 4, 4, cv2.BORDER_REPLICATE)
    for _ in range(3):
        wider = cv2.medianBlur(wider, 5)
    return cv2.resize(wider[:, 4:-4], crop.shape[::-1])

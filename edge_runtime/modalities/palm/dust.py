"""Paint over dust, scratches and glints, which are the same for everyone who uses a window.

They stand out far more than any vein. Fainter dirt is left to the network, which is trained
to ignore it.
"""

import cv2
import numpy as np

from edge_runtime.domain.arrays import Image

OUTLIER = 8.0  # times the crop's median deviation from its smooth version
FRINGE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))


def remove_dust(crop: Image) -> Image:
    smooth = _without_small_things(crop)
    deviation = cv2.absdiff(cv2.blur(crop, (3, 3)), smooth)
    counts = np.cumsum(cv2.calcHist([deviation], [0], None, [64], [0, 64]))
    typical = float(np.interp(deviation.size / 2, counts, np.arange(64) + 0.5))
    dust = cv2.dilate(cv2.threshold(deviation, OUTLIER * typical, 1, cv2.THRESH_BINARY)[1], FRINGE)
    return cv2.copyTo(smooth, dust, crop.copy())


def _without_small_things(crop: Image) -> Image:
    half = cv2.resize(crop, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # OpenCV's median is ten times slower on rows of 64 pixels than on slightly longer ones.
    wider = cv2.copyMakeBorder(half, 0, 0, 4, 4, cv2.BORDER_REPLICATE)
    for _ in range(3):
        wider = cv2.medianBlur(wider, 5)
    return cv2.resize(wider[:, 4:-4], crop.shape[::-1])

"""What the camera sees, for aiming it and for enrolling."""

from typing import Any

import cv2
import numpy as np

from edge_runtime.capture.images import to_opencv
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.modality import Sample
from edge_runtime.domain.results import Hint

WIDTH = 240
QUALITY = 70
SATURATED = 248


def preview(frame: Frame, sample: Sample | None, hint: Hint | None) -> dict[str, Any]:
    """The measures are of the palm if there is one, and otherwise of the whole picture."""
    height, width = frame.image.shape[:2]
    small = cv2.resize(
        frame.image, (WIDTH, WIDTH * height // width), interpolation=cv2.INTER_LINEAR
    )
    subject = frame.image[sample.region] if sample else small
    outline = sample.outline if sample else ()
    return {
        "jpeg": cv2.imencode(".jpg", to_opencv(small), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[
            1
        ].tobytes(),
        "width": width,
        "height": height,
        "outline": [(round(corner.real), round(corner.imag)) for corner in outline],
        "hint": hint,
        "exposure_us": frame.exposure,
        "brightness": round(float(subject.mean())),
        "saturated": float(np.count_nonzero(subject >= SATURATED) / subject.size),
        "focus": _focus(subject) if sample else None,
        "palm_pixels": round(abs(outline[1] - outline[0])) if outline else None,
    }


def _focus(palm: np.ndarray[Any, Any]) -> float:
    """Contrast at the size of creases, in thousandths of the brightness. Noise is smoothed away."""
    fine, broad = (cv2.blur(palm.astype(np.float32), (size, size)) for size in (3, 7))
    return round(1000 * float(np.abs(fine - broad).mean() / (broad.mean() + 1)), 1)

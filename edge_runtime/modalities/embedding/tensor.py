"""From a picture to a model's input, step for step as the model's training did it."""

import cv2
import numpy as np
from PIL import Image as Pillow

from edge_runtime.capture.images import in_colours
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.inference.manifest import ModelInput
from edge_runtime.modalities.enhance import ENHANCEMENTS, LIMIT

# Pillow, and so torchvision, smooths as it shrinks. OpenCV does not, and models notice.
PILLOW_FILTERS = {
    "bilinear": Pillow.Resampling.BILINEAR,
    "bicubic": Pillow.Resampling.BICUBIC,
    "lanczos": Pillow.Resampling.LANCZOS,
    "nearest": Pillow.Resampling.NEAREST,
}
OPENCV_FILTERS = {
    "opencv-linear": cv2.INTER_LINEAR,
    "opencv-cubic": cv2.INTER_CUBIC,
    "opencv-area": cv2.INTER_AREA,
}


def to_tensor(picture: Image, wanted: ModelInput) -> Array:
    return normalised(shaped(picture, wanted), wanted)


def shaped(picture: Image, wanted: ModelInput) -> Image:
    """Enhanced and at the model's size, but still an image that people can look at."""
    if wanted.enhancement != "none":
        response = ENHANCEMENTS[wanted.enhancement](in_colours(picture, is_colour=False))
        picture = np.rint((response + LIMIT) * (255 / (2 * LIMIT))).astype(np.uint8)
    if wanted.colour == "grey":
        picture = in_colours(picture, is_colour=False)
    fit = {"stretch": _stretched, "crop": _cropped, "pad": _padded}[wanted.resize]
    return fit(picture, wanted)


def normalised(picture: Image, wanted: ModelInput) -> Array:
    """`float32`, in the model's order of colours and of axes, with no batch axis."""
    planes = cv2.split(in_colours(picture, is_colour=wanted.colour != "grey"))
    levels = np.arange(256, dtype=np.float32) * np.float32(wanted.white / 255)
    planes = [
        cv2.LUT(plane, (levels - mean) / std)
        for plane, mean, std in zip(
            planes[::-1] if wanted.colour == "bgr" else planes, wanted.mean, wanted.std, strict=True
        )
    ]
    return np.stack(planes, axis=0 if wanted.layout == "nchw" else 2)


def _stretched(picture: Image, wanted: ModelInput) -> Image:
    return _resized(picture, wanted.width, wanted.height, wanted)


def _cropped(picture: Image, wanted: ModelInput) -> Image:
    """torchvision's Resize and CenterCrop, with their rounding."""
    height, width = picture.shape[:2]
    down, across = (int(side / wanted.crop_share) for side in (wanted.height, wanted.width))
    down, across = max(down, across * height // width), max(across, down * width // height)
    top, left = round((down - wanted.height) / 2), round((across - wanted.width) / 2)
    larger = _resized(picture, across, down, wanted)
    return larger[top : top + wanted.height, left : left + wanted.width]


def _padded(picture: Image, wanted: ModelInput) -> Image:
    """All of the picture, centred between black bars."""
    height, width = picture.shape[:2]
    scale = min(wanted.height / height, wanted.width / width)
    down, across = max(1, round(height * scale)), max(1, round(width * scale))
    top, left = (wanted.height - down) // 2, (wanted.width - across) // 2
    canvas = np.zeros((wanted.height, wanted.width, *picture.shape[2:]), np.uint8)
    canvas[top : top + down, left : left + across] = _resized(picture, across, down, wanted)
    return canvas


def _resized(picture: Image, width: int, height: int, wanted: ModelInput) -> Image:
    method = wanted.interpolation
    if method in OPENCV_FILTERS:
        return cv2.resize(picture, (width, height), interpolation=OPENCV_FILTERS[method])
    return np.asarray(Pillow.fromarray(picture).resize((width, height), PILLOW_FILTERS[method]))

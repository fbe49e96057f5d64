"""Any image file or array, as the pipeline takes it: `uint8`, and grey unless asked otherwise."""

import os
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageFile, ImageOps, UnidentifiedImageError

from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.errors import InputError

HEIF_SUFFIXES = {".heic", ".heif"}
IMAGE_SUFFIXES = HEIF_SUFFIXES | {
    *(".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".tif", ".tiff"),
    *(".pgm", ".ppm", ".pnm", ".gif", ".webp"),
}
FORMATS = ["JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP"]  # others may run outside programs
MOST_PIXELS = 80_000_000
MOST_BYTES = 500_000_000
SMALLEST_SIDE = 16
FLAT_RANGE = 4  # grey levels between the darkest and brightest of an image with nothing in it


def read_image(path: str | os.PathLike[str], *, is_colour: bool = False) -> Image:
    try:
        with open(path, "rb") as file:
            return decode_image(file, os.fspath(path), is_colour=is_colour)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}.") from error


def decode_image(file: BinaryIO, name: str, *, is_colour: bool = False) -> Image:
    try:
        return to_image(_decode(file, Path(name), is_colour), is_colour=is_colour)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def to_image(given: object, *, is_colour: bool = False) -> Image:
    """Grey, RGB or either with alpha; of 8 to 16 bits, or floats from 0 to 1."""
    if not hasattr(given, "__array_interface__") and not hasattr(given, "__array__"):
        raise InputError(f"an image is a path or an array, not {type(given).__name__}.")
    pixels = np.asarray(given)
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or not 1 <= channels <= 4 or pixels.dtype.kind not in "uif":
        raise InputError(f"an array of {pixels.dtype} and shape {pixels.shape} is not an image.")
    _check_size(pixels.shape[1], pixels.shape[0])
    if channels >= 3:
        return in_colours(_to_bytes(pixels[..., :3]), is_colour=is_colour)
    return _to_bytes(pixels if pixels.ndim == 2 else pixels[..., 0])


def in_colours(image: Image, *, is_colour: bool) -> Image:
    if (image.ndim == 3) == is_colour:
        return image
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB if is_colour else cv2.COLOR_RGB2GRAY)


def to_opencv(image: Image) -> Array:
    """A copy in OpenCV's order of colours, to draw on or to save."""
    return cv2.cvtColor(image, cv2.COLOR_RGB2BGR if image.ndim == 3 else cv2.COLOR_GRAY2BGR)


def is_blank(image: Image) -> bool:
    return int(np.ptp(sparse(image), axis=(0, 1)).max()) <= FLAT_RANGE


def sparse(image: Image) -> Image:
    """A few hundred pixels from all over the image."""
    step = max(1, min(image.shape[:2]) // 24)
    return image[::step, ::step]


def _decode(file: BinaryIO, path: Path, is_colour: bool) -> Array:
    try:
        if not 0 < (size := file.seek(0, os.SEEK_END)) <= MOST_BYTES:
            raise InputError(
                f"the file is over {MOST_BYTES // 10**6} MB." if size else "the file is empty."
            )
        # Pillow warns of flawed metadata, which changes no pixel.
        with (
            warnings.catch_warnings(action="ignore"),
            Pillow.open(file, formats=_formats(path)) as image,
        ):
            _check_size(*image.size)
            return _pixels(image, file, is_colour)
    except Pillow.DecompressionBombError as error:
        raise InputError(f"the image is over {MOST_PIXELS // 10**6} megapixels.") from error
    except UnidentifiedImageError as error:
        raise InputError("not an image that edgeid reads, or its start is damaged.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        cause = getattr(error, "strerror", None) or f"the image is cut off or damaged ({error})"
        raise InputError(f"{cause}.") from error


def _formats(path: Path) -> list[str]:
    if path.suffix.lower() not in HEIF_SUFFIXES:
        return FORMATS
    with suppress(ImportError):
        import_module("pillow_heif").register_heif_opener()
        return [*FORMATS, "HEIF"]
    raise InputError('HEIC needs the "heic" extra: pip install ".[heic]"')


def _pixels(image: ImageFile.ImageFile, file: BinaryIO, is_colour: bool) -> Array:
    is_deep_colour = len(image.getbands()) > 1 and any(
        ";16" in str(tile.args) for tile in image.tile
    )
    mode = "RGB" if is_colour and image.mode not in ("1", "L", "LA") else "L"
    image.draft(mode, None)  # a JPEG then skips any colour that is not wanted
    ImageOps.exif_transpose(image, in_place=True)
    if is_deep_colour and image.format in ("PNG", "TIFF"):
        # Pillow keeps only the top byte of these, which in 10-bit data is next to nothing.
        file.seek(0)
        deep = cv2.imdecode(
            np.frombuffer(file.read(), np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
        )
        if deep is not None:
            return deep[..., ::-1]
    return np.asarray(image if image.mode[0] in "IF" else image.convert(mode))


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"{width}x{height} is over {MOST_PIXELS // 10**6} megapixels.")
    if min(width, height) < SMALLEST_SIDE:
        raise InputError(f"{width}x{height} is too small to show anything.")


def _to_bytes(pixels: Array) -> Array:
    """Files do not say how many of their 16 bits a sensor filled, so go by the brightest pixel."""
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    brightest = pixels.max()
    if not (pixels.min() >= 0 and brightest < 1 << 16):
        raise InputError("pixel values must be numbers from 0 to 65535.")
    if pixels.dtype.kind == "f" and brightest <= 1:
        return np.asarray(np.rint(pixels * 255), np.uint8)
    bits = next(bits for bits in (8, 10, 12, 16) if int(brightest) < 1 << bits)
    return (pixels.astype(np.uint16) >> (bits - 8)).astype(np.uint8)

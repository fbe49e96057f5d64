import struct
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from edge_runtime.capture.images import read_image, to_image
from edge_runtime.domain.errors import InputError

GREY = np.add.outer(np.arange(48), np.arange(64) * 2).astype(np.uint8)
WIDE = GREY.astype(np.uint16)


@pytest.mark.parametrize("name", ["a.png", "a.BMP", "a.tiff", "a.Pgm", "a.gif", "手のひら é.png"])
def test_lossless_formats_give_the_same_pixels(tmp_path, name):
    Image.fromarray(GREY).save(tmp_path / name)
    assert np.array_equal(read_image(tmp_path / name), GREY)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "LA", "P"])
def test_colour_and_alpha_give_the_same_pixels(tmp_path, mode):
    Image.fromarray(GREY).convert(mode).save(tmp_path / "a.png")
    assert np.array_equal(read_image(tmp_path / "a.png"), GREY)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("factor", [1, 4, 16, 256, 257])
def test_any_depth_held_in_16_bits(tmp_path, suffix, factor):
    Image.fromarray(WIDE * factor).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), GREY)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("factor", [4, 16, 257])
def test_any_depth_in_colour(tmp_path, suffix, factor):
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), np.dstack([WIDE * factor] * 3))
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), GREY)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "HEIC"])
def test_exif_rotation(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[0x0112] = 6
    lying = Image.fromarray(np.rot90(GREY)).convert("RGB")
    options = {} if suffix == "tif" else {"quality": 95}
    lying.save(tmp_path / f"a.{suffix}", exif=exif.tobytes(), **options)
    assert np.abs(read_image(tmp_path / f"a.{suffix}") - GREY.astype(int)).max() <= 3


@pytest.mark.parametrize("suffix", ["jpg", "png", "bmp", "tif", "pgm", "gif", "heic"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_empty_and_cut_off_files_are_named(tmp_path, suffix, kept):
    pillow_heif.register_heif_opener()
    path = tmp_path / f"cut.{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(96, 96), dtype=np.uint8)).save(
        path
    )
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match=f"cut.{suffix}"):
        read_image(path)


@pytest.mark.parametrize("side", [10_000, 60_000])
def test_an_oversized_image_is_refused_by_its_header(saved, side):
    path = saved("huge.png", GREY)
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(InputError, match=r"huge.png.*over 80 megapixels"):
        read_image(path)


@pytest.mark.parametrize(
    "pixels",
    [
        GREY / 255,
        GREY.astype(float),
        GREY.astype(int),
        WIDE * 16,
        GREY[..., None],
        np.dstack([GREY] * 4),
    ],
)
def test_arrays_of_any_usual_kind(pixels):
    assert np.array_equal(to_image(pixels), GREY)


@pytest.mark.parametrize(
    "pixels",
    [
        np.zeros(5),
        np.zeros((0, 0)),
        np.zeros((3, 64, 64)),
        np.full((64, 64), np.nan),
        -np.ones((64, 64)),
    ],
)
def test_arrays_that_are_no_image(pixels):
    with pytest.raises(InputError):
        to_image(pixels)

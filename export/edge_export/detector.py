"""YuNet, the face detector from OpenCV Zoo (MIT). A face bundle carries its own copy."""

import hashlib
from pathlib import Path

from edge_export.convert.source import ExportError

REPOSITORY = "opencv/face_detection_yunet"
FILE = "face_detection_yunet_2023mar.onnx"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"


def read_detector(place: Path | None) -> bytes:
    """From a file or a folder, or else from the Hugging Face hub."""
    path = _download() if place is None else place / FILE if place.is_dir() else place
    if hashlib.sha256(content := path.read_bytes()).hexdigest() != SHA256:
        raise ExportError(f"{path} is not {FILE}: its hash differs.")
    return content


def _download() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # the hub's errors and the network's share no other base
        raise ExportError(
            f"{FILE} could not be fetched from {REPOSITORY} on the Hugging Face hub. Get it from "
            "OpenCV Zoo, and give its folder as --detector."
        ) from error

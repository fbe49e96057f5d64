"""A recorder that saves each stage's picture."""

from collections.abc import Callable
from pathlib import Path

import cv2

from edge_runtime.domain.arrays import Array


class Explanation:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stages = 0

    def __call__(self, stage: str, draw: Callable[[], Array] | None) -> None:
        if draw:
            self._stages += 1
            save_picture(self._folder / f"{self._stages}-{stage}.png", draw())


def save_picture(path: Path, picture: Array) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # these show someone's veins
    path.write_bytes(cv2.imencode(".png", picture)[1].tobytes())

"""Find the face that is being presented, with YuNet (Wu, Peng and Yu, 2023)."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.capture.images import to_opencv
from edge_runtime.domain.arrays import Array, Image

VIEW_SIDES = (160, 480)  # the frame's long side: a quick look, then one for smaller faces
BORDER = 32  # pixels of black, so that a face that fills the frame is found too
CONFIDENCE = 0.7
COMPARABLE = 0.75  # of the chosen face's width


@dataclass(frozen=True)
class Sighting:
    landmarks: Array  # as they lie in the picture, from the left: eyes, nose, corners of the mouth
    has_rival: bool


class Detector:
    def __init__(self, graph: bytes) -> None:
        buffers = np.frombuffer(graph, np.uint8), np.empty(0, np.uint8)
        self._network = cv2.FaceDetectorYN.create("onnx", *buffers, (32, 32), CONFIDENCE)

    def find(self, frame: Image) -> Sighting | None:
        """The largest face, or of several alike the one nearest the middle."""
        for side in VIEW_SIDES:
            widths, landmarks = self.faces(frame, side)
            if len(widths):
                middle = complex(frame.shape[1], frame.shape[0]) / 2
                aside = np.abs(landmarks.mean(axis=1) - middle) / abs(middle)
                chosen = int((widths * (1 - 0.8 * aside)).argmax())
                rivals = np.count_nonzero(widths >= COMPARABLE * widths[chosen]) - 1
                return Sighting(landmarks[chosen], bool(rivals))
            if side - BORDER >= max(frame.shape):
                break
        return None

    def faces(self, frame: Image, side: int = VIEW_SIDES[0]) -> tuple[Array, Array]:
        """Each face's width and landmarks, from a look at the frame with this long side."""
        scale = min(1, (side - BORDER) / max(frame.shape[:2]))
        size = max(1, round(frame.shape[1] * scale)), max(1, round(frame.shape[0] * scale))
        step = max(1, int(0.25 / scale))  # averaging all of a large photograph would take long
        small = cv2.resize(frame[::step, ::step], size, interpolation=cv2.INTER_AREA)
        view = np.pad(to_opencv(small), ((BORDER // 2,) * 2, (BORDER // 2,) * 2, (0, 0)))
        self._network.setInputSize(view.shape[1::-1])
        found = self._network.detect(view)[1]
        found = np.empty((0, 15), np.float32) if found is None else found
        points = found[:, 4:14:2] + 1j * found[:, 5:14:2] - BORDER // 2 * (1 + 1j)
        return found[:, 2] / scale, (points + (0.5 + 0.5j)) / scale - (0.5 + 0.5j)

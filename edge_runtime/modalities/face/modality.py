"""The face modality: YuNet finds the face, and the bundle says what describes it."""

from dataclasses import dataclass

import cv2

from edge_runtime.capture.images import is_blank
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.errors import BundleError
from edge_runtime.domain.modality import (
    Framing,
    Modality,
    Reader,
    Recorder,
    Sample,
    Traits,
    unrecorded,
)
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities.embedding.index import CosineIndex, CosineSetIndex
from edge_runtime.modalities.embedding.modality import Embedded
from edge_runtime.modalities.face import align, quality
from edge_runtime.modalities.face.detect import Detector
from edge_runtime.modalities.fitted import FIT
from edge_runtime.modalities.geometry import Pyramid
from edge_runtime.modalities.marking import marked

STAGES_VERSION = 1
CLOSE_UP = align.DLIB.reframed(240, 64, 96)  # a second look, upright, places the landmarks better


@dataclass(frozen=True)
class Faces:
    detector: Detector
    framing: align.Framing
    # One person's photographs differ far more than their palms' do.
    traits = Traits(most_credentials=1, is_colour=True, mix_up_rate=0.05, door_factor="face")

    def reader(self, framing: Framing) -> Reader:
        return _CropReader() if framing.cropped else self

    def feed(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        if is_blank(frame) or not (sighting := self.detector.find(frame)):
            return Retry(Hint.NO_FACE)
        pyramid = Pyramid(frame)
        landmarks = self._refined(pyramid, sighting.landmarks)
        record("locate", lambda: marked(frame, align.DLIB.square(landmarks), landmarks))
        if hint := quality.judge_place(landmarks, frame.shape):
            return Retry(hint)
        return align.cut(pyramid, landmarks, has_rival=sighting.has_rival)

    def picture(self, sample: Sample, record: Recorder = unrecorded) -> Image | Retry:
        hint = quality.judge_picture(sample)
        return Retry(hint) if hint else align.framed(sample, self.framing)

    def _refined(self, frame: Pyramid, landmarks: Array) -> Array:
        square = CLOSE_UP.square(landmarks)
        widths, closer = self.detector.faces(
            frame.view(square, CLOSE_UP.size, cv2.BORDER_REPLICATE)
        )
        gaps = abs(closer - CLOSE_UP.landmarks).mean(axis=1)
        if not len(widths) or gaps.min() > CLOSE_UP.size / 8:
            return landmarks
        nearest: Array = closer[gaps.argmin()]
        return square.to_frame(nearest, CLOSE_UP.size)


class _CropReader:
    def feed(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        return Retry(Hint.NO_FACE) if is_blank(frame) else align.already_cut(frame)


def load(bundle: Bundle) -> Modality:
    manifest = bundle.manifest
    bundle.check_stages(STAGES_VERSION)
    if not (framing := align.FRAMINGS.get(str(manifest.preprocessing.get("framing")))):
        raise BundleError(f"{bundle.folder} does not say how a face is framed. Export it again.")
    faces = Faces(Detector(bundle.asset("detector")), framing)
    if manifest.input:
        allowance = manifest.calibration.set_allowance if manifest.calibration else None
        index = CosineIndex() if allowance is None else CosineSetIndex(allowance)
        return Embedded(faces, manifest.input, bundle.engine("embed"), index)
    from edge_runtime.modalities.face.wavelet import Fit, Wavelet

    return Wavelet(faces, Fit.unpack(bundle.asset(FIT)))

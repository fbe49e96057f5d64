"""From a frame to a palm sample: by locating the hand, by a fixed crop, or as it is."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass

from edge_runtime.capture.images import is_blank
from edge_runtime.domain.arrays import Image
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Recorder, Sample, unrecorded
from edge_runtime.domain.results import Hint, Retry
from edge_runtime.domain.settings import FixedCrop
from edge_runtime.inference.engines import Engine
from edge_runtime.modalities.geometry import Pyramid, Square
from edge_runtime.modalities.marking import marked
from edge_runtime.modalities.palm import quality
from edge_runtime.modalities.palm.crop import CROP_DROP, CROP_SIZE, CROP_SPANS, already_cut, cut
from edge_runtime.modalities.palm.locate import locate


@dataclass(frozen=True)
class LocatingReader:
    network: Engine
    is_palm: Callable[[Image], bool]

    def feed(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        if is_blank(frame):
            return Retry(Hint.NO_HAND)
        pyramid = Pyramid(frame)
        sighting = locate(self.network, pyramid)
        if sighting is None:
            return Retry(self._why_no_hand(frame, pyramid, None))
        square = sighting.square(CROP_SPANS, CROP_DROP)
        record("locate", lambda: marked(frame, square, sighting.landmarks))
        if not sighting.is_confirmed:
            return Retry(self._why_no_hand(frame, pyramid, square))
        if hint := quality.judge_place(square, frame.shape):
            return Retry(hint)
        return cut(pyramid, square, sighting)

    def _why_no_hand(self, frame: Image, pyramid: Pyramid, likely: Square | None) -> Hint:
        """A hand may be there with its fingers out of view, which leaves nothing to locate."""
        if likely and quality.fills(likely, frame.shape):
            return Hint.TOO_CLOSE
        middle = pyramid.centred(min(frame.shape))
        if quality.is_filled(frame) and self.is_palm(pyramid.view(middle, CROP_SIZE)):
            return Hint.TOO_CLOSE
        is_cut_off = likely and quality.is_cut_off(likely, frame.shape)
        return Hint.OFF_CENTRE if is_cut_off else Hint.NO_HAND


@dataclass(frozen=True)
class GuidedReader:
    crop: FixedCrop

    def feed(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        centre = complex(self.crop.left, self.crop.top) + (self.crop.size - 1) / 2 * (1 + 1j)
        square = Square(centre, cmath.rect(self.crop.size, math.radians(self.crop.turn)))
        if quality.is_cut_off(square, frame.shape):
            height, width = frame.shape
            raise InputError(f"the fixed crop does not fit a {width}x{height} frame. Check [crop].")
        record("locate", lambda: marked(frame, square))
        return Retry(Hint.NO_HAND) if is_blank(frame) else cut(Pyramid(frame), square)


class CropReader:
    def feed(self, frame: Image, record: Recorder = unrecorded) -> Sample | Retry:
        if is_blank(frame):
            return Retry(Hint.NO_HAND)
        if min(frame.shape) < quality.SMALLEST_CROP:
            return Retry(Hint.TOO_FAR)
        return already_cut(frame)

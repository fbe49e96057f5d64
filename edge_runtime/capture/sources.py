"""Streams of frames. A source is any iterable of `Frame`s."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2

from edge_runtime.capture.files import Clip, expand, is_video
from edge_runtime.capture.images import in_colours, read_image, to_image
from edge_runtime.domain.arrays import Array, Image
from edge_runtime.domain.errors import InputError

USUAL_FRAME_RATE = 30
WHOLE_SHARE = 0.8  # of the frames that a video's header promises: some headers only estimate
MOST_FRAMES = 20_000  # of one input: ten minutes of video
STILL_SECONDS = 0.5  # an image file counts this long, so one empty image ends a presentation

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # its failures are reported as errors here


@dataclass(frozen=True)
class Frame:
    image: Image
    source: str
    start: float  # seconds, on the source's own steady clock
    duration: float = 1 / USUAL_FRAME_RATE
    exposure: float | None = None  # microseconds times gain, if the camera tells
    unlit: Image | None = None  # under a strobe: what was taken away to leave `image`

    def seen_in(self, *, is_colour: bool) -> "Frame":
        """Grey, for a model that does not take colour."""
        if is_colour or self.image.ndim == 2:
            return self
        unlit = None if self.unlit is None else in_colours(self.unlit, is_colour=False)
        return replace(self, image=in_colours(self.image, is_colour=False), unlit=unlit)


def video_frames(
    path: Path, start: float = 0, *, is_colour: bool = False, most: float = MOST_FRAMES
) -> Iterator[Frame]:
    if not path.is_file():
        raise InputError(f"{path}: No such file.")
    name = str(path.absolute())  # absolute, so that FFmpeg cannot take it for a URL
    if name != name.encode(errors="replace").decode():
        raise InputError(f"{path}: OpenCV cannot open a name that is not UTF-8. Rename it.")
    video = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    rate = video.get(cv2.CAP_PROP_FPS)
    duration = 1 / (rate if 0 < rate <= 1000 else USUAL_FRAME_RATE)
    number, promised = 0, video.get(cv2.CAP_PROP_FRAME_COUNT)
    for number, image in enumerate(_read_all(video, is_colour), start=1):
        if max(number, WHOLE_SHARE * promised) > most:
            raise InputError(f"{path} has over {most:,} frames. Cut it, or give it to: edgeid run")
        yield Frame(image, f"{path}#{number}", start + (number - 1) * duration, duration)
    if not number:
        raise InputError(
            f"{path}: the video is empty, cut off or in a format that edgeid cannot read."
        )
    if number < WHOLE_SHARE * promised:
        raise InputError(f"{path}: the video is cut off after {number} of {promised:.0f} frames.")


def file_frames(
    path: Path, start: float = 0, *, is_colour: bool = False, most: float = MOST_FRAMES
) -> Iterator[Frame]:
    """The frames of a video, or an image as a single frame."""
    if is_video(path):
        yield from video_frames(path, start, is_colour=is_colour, most=most)
    else:
        yield Frame(read_image(path, is_colour=is_colour), str(path), start, STILL_SECONDS)


def clip_images(clip: Clip, *, is_colour: bool) -> Iterator[Image]:
    if len(clip.files) > MOST_FRAMES:
        raise InputError(f"{clip.path} has over {MOST_FRAMES:,} images, and they make one set.")
    for file in clip.files:
        yield from (frame.image for frame in file_frames(file, is_colour=is_colour))


def folder_frames(path: Path, *, is_colour: bool = False) -> Iterator[Frame | InputError]:
    """A file, or a folder's files in order, as one stream. An unreadable one gives its error."""
    clock = 0.0
    for file in expand([path]):
        try:
            for frame in file_frames(file, clock, is_colour=is_colour, most=math.inf):
                clock = frame.start + frame.duration
                yield frame
        except InputError as error:
            yield error


def from_opencv(pixels: Array, is_colour: bool) -> Image:
    conversion = cv2.COLOR_BGR2RGB if is_colour else cv2.COLOR_BGR2GRAY
    return to_image(cv2.cvtColor(pixels, conversion), is_colour=is_colour)


def _read_all(video: cv2.VideoCapture, is_colour: bool) -> Iterator[Image]:
    try:
        while (pixels := video.read()[1]) is not None:
            yield from_opencv(pixels, is_colour)
    finally:
        video.release()

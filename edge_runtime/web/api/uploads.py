"""Uploaded files as a recognizer takes them."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from fastapi import UploadFile

from edge_runtime.domain.errors import EdgeIdError, InputError

if TYPE_CHECKING:
    from edge_runtime.pipeline import Pipeline


class Uploads:
    def __init__(self, pipeline: "Pipeline", scratch: ExitStack) -> None:
        self._pipeline, self._scratch, self._names = pipeline, scratch, dict[Path, str]()

    def probe(self, parts: list[UploadFile]) -> Any:
        from edge_runtime.capture.files import is_video

        if len(parts) == 1:
            return self.read(parts[0])
        if not self._pipeline.sets or any(is_video(Path(one.filename or "")) for one in parts):
            raise InputError("Send one image or one video. Only gait and image sets take more.")
        return map(self.read, parts)

    def read(self, part: UploadFile) -> Any:
        """An image's pixels, or the path of a video, since OpenCV reads those only from files."""
        from edge_runtime.capture.files import is_video
        from edge_runtime.capture.images import decode_image

        name = part.filename or "The image"
        if not is_video(Path(name)):
            return decode_image(part.file, name, is_colour=self._pipeline.is_colour)
        video = Path(
            self._scratch.enter_context(TemporaryDirectory()), f"upload{Path(name).suffix}"
        )
        with video.open("wb") as file:
            shutil.copyfileobj(part.file, file)
        self._names[video] = name
        return video

    def retold(self, text: str) -> str:
        """With the names that the sender knows the videos by."""
        for video, name in self._names.items():
            text = text.replace(str(video), name)
        return text


@contextmanager
def uploads_for(pipeline: "Pipeline") -> Iterator[Uploads]:
    with ExitStack() as scratch:
        try:
            yield (uploads := Uploads(pipeline, scratch))
        except EdgeIdError as error:
            raise type(error)(uploads.retold(str(error))) from error

"""edgeid run."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from edge_runtime.capture.sources import USUAL_FRAME_RATE, Frame, folder_frames, webcam_frames
from edge_runtime.cli import options
from edge_runtime.cli.output import say, say_result
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.results import Outcome, Result
from edge_runtime.recognizer import Recognizer
from edge_runtime.simulation import camera
from edge_runtime.terminal.loop import Loop

# Synthetic people, in the order that they come. The demo enrols those below 10.
SIMULATED_QUEUE = (1, 11, 2, 3, 12, 13, 1)

source_option = click.option(
    "--source",
    metavar="webcam:N|simulated|PATH",
    help="A camera, a video or a folder of frames. [default: from the settings, or webcam:0]",
)


@click.command()
@source_option
@options.recognizer
@options.as_json
def run(source: str | None, as_json: bool, **opening: Any) -> None:
    """Watch a source, and give one decision for each hand that is presented.

    It ends with Ctrl-C, or when a recording ends.
    """
    status = 0
    with Recognizer.open(**opening) as recognizer, suppress(KeyboardInterrupt):
        loop = Loop(recognizer.registry())
        source = source or recognizer.pipeline.settings.camera.source
        if source == "simulated":
            say("The hands from this source are synthetic.", err=True)
        for result in _decisions(loop, open_source(source, recognizer.pipeline.is_colour), source):
            say_result(result, as_json=as_json)
            status = 2 if result.error else status
    sys.exit(status)


def open_source(source: str, is_colour: bool) -> Iterable[Frame | InputError]:
    if source == "simulated":
        return simulated_frames()
    if webcam := re.fullmatch(r"webcam(?::(\d{1,3}))?", source):
        return webcam_frames(int(webcam[1] or 0), is_colour=is_colour)
    if not Path(source).exists():
        raise InputError(f"{source} is no source: give webcam:N, simulated, a video or a folder.")
    return folder_frames(Path(source), is_colour=is_colour)


def simulated_frames() -> Iterator[Frame]:
    for number, image in enumerate(camera.queue(SIMULATED_QUEUE)):
        yield Frame(image, f"simulated#{number + 1}", number / USUAL_FRAME_RATE)


def _decisions(loop: Loop, frames: Iterable[Frame | InputError], source: str) -> Iterator[Result]:
    for frame in frames:
        if isinstance(frame, Frame):
            yield from loop.feed(frame)
        else:
            yield Result(source, Outcome.ERROR, error=str(frame))
    yield from loop.finish()

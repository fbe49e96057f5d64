"""Sources that are not live, by the names that users give them."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from edge_runtime.capture.sources import USUAL_FRAME_RATE, Frame, folder_frames
from edge_runtime.cli.output import say
from edge_runtime.domain.errors import InputError
from edge_runtime.simulation import camera

# Synthetic people, in the order that they come. The demo enrols those below 10.
SIMULATED_QUEUE = (1, 11, 2, 3, 12, 13, 1)


def recorded_frames(source: str, is_colour: bool) -> Iterable[Frame | InputError]:
    if source == "simulated":
        say("The hands from this source are synthetic.", err=True)
        return simulated_frames()
    if not Path(source).exists():
        raise InputError(
            f"{source} is no source: give picamera, webcam:N, simulated, a video or a folder."
        )
    return folder_frames(Path(source), is_colour=is_colour)


def simulated_frames() -> Iterator[Frame]:
    for number, image in enumerate(camera.queue(SIMULATED_QUEUE)):
        yield Frame(image, f"simulated#{number + 1}", number / USUAL_FRAME_RATE)

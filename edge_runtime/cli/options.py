"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)  # errors come later, one for each file
FOLDER = click.Path(path_type=Path, file_okay=False)
FILE = click.Path(path_type=Path, dir_okay=False)

home = click.option("--home", type=FOLDER, help="Where state lives. [default: $EDGEID_HOME]")
model = click.option(
    "--model",
    default="palm",
    metavar="NAME_OR_PATH",
    help="A modality, a model's name or a bundle. [default: palm]",
)
models = click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME_OR_PATH",
    help="It can be given twice: palm, and face. [default: from the settings, or palm]",
)
cropped = click.option("--cropped", is_flag=True, help="The images are already crops.")
config = click.option("--config", type=FILE, help="Settings. [default: config.toml in the home]")
source = click.option(
    "--source",
    metavar="picamera|webcam:N|simulated|PATH",
    help="A camera, a video or a folder of frames. [default: from the settings, or webcam:0]",
)
groups = click.option("--group", "groups", multiple=True, metavar="GROUP", help="A group to join.")
consent = click.option("--consent", metavar="TEXT", help="How consent was given, for the record.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
yes = click.option("--yes", is_flag=True, help="Do not ask for confirmation.")


def recognizer(command: Command) -> Command:
    """The arguments of `Recognizer.open`."""
    return home(model(cropped(config(command))))

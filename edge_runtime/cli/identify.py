"""edgeid identify and edgeid verify."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from edge_runtime.capture.files import Clip, expand
from edge_runtime.cli import options
from edge_runtime.cli.explain import Explanation
from edge_runtime.cli.output import progress, say, say_result
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Recorder, unrecorded
from edge_runtime.domain.results import Outcome, Result
from edge_runtime.recognizer import Recognizer
from edge_runtime.store.database import STORE_FILE

EXIT_STATUS = {Outcome.MATCH: 0, Outcome.NO_MATCH: 1, Outcome.RETRY: 1, Outcome.ERROR: 2}
LONG_BATCH = 50

paths = click.argument("paths", nargs=-1, required=True, type=options.PATH, metavar="PATH...")
explain = click.option("--explain", type=options.FOLDER, help="Draw each stage into this folder.")


@click.command()
@paths
@click.option("--top", type=click.IntRange(0), default=0, metavar="K", help="List the K nearest.")
@explain
@options.recognizer
@options.as_json
def identify(
    paths: Sequence[Path], top: int, explain: Path | None, as_json: bool, **opening: Any
) -> None:
    """Say who is in each image or video, if anyone. A folder stands for all that it holds.

    For gait and image sets, the images of one folder are one input.

    Exits with 0 if all matched, 1 if some did not, and 2 after an error.
    """
    with ExitStack() as stack:
        recognizer = stack.enter_context(Recognizer.open(**opening))
        if explain and not (recognizer.home / STORE_FILE).exists():  # a rig is tried before use
            say(f"There is no store in {recognizer.home}, so nobody can match.", err=True)
            nowhere = Path(stack.enter_context(TemporaryDirectory()))
            recognizer = stack.enter_context(Recognizer(nowhere, recognizer.pipeline))
            recognizer.registry(create=True)
        recognizer.registry()
        _answer_all(
            _inputs(recognizer, paths),
            lambda clip, record: recognizer.identify(clip, top=top, record=record),
            explain,
            as_json,
            top,
        )


@click.command()
@click.argument("name")
@paths
@explain
@options.recognizer
@options.as_json
def verify(
    name: str, paths: Sequence[Path], explain: Path | None, as_json: bool, **opening: Any
) -> None:
    """Check that each image or video is of NAME, which may also be an ID.

    Exits with 0 if all matched, 1 if some did not, and 2 after an error.
    """
    with Recognizer.open(**opening) as recognizer:
        person = recognizer.registry().people.one(name)
        _answer_all(
            _inputs(recognizer, paths),
            lambda clip, record: recognizer.verify(person.id, clip, record=record),
            explain,
            as_json,
        )


def _inputs(recognizer: Recognizer, paths: Sequence[Path]) -> list[Clip | Result]:
    """In order. Images that are given side by side may make a set."""
    inputs: list[Clip | Result] = []
    for is_folder, run in groupby(paths, Path.is_dir):
        for group in ([path] for path in run) if is_folder else [list(run)]:
            try:
                inputs += recognizer.pipeline.clips(expand(group))
            except InputError as error:
                inputs.append(_failed(group[0], error))
    return inputs


def _answer_all(
    inputs: Sequence[Clip | Result],
    ask: Callable[[Clip, Recorder], Result],
    explain: Path | None,
    as_json: bool,
    top: int = 0,
) -> None:
    # On a terminal, the results themselves show the progress.
    is_silent = len(inputs) > LONG_BATCH and not sys.stdout.isatty()
    status = 0
    for number, item in enumerate(
        progress(inputs, "images", None) if is_silent else inputs, start=1
    ):
        if isinstance(item, Clip):
            record = Explanation(explain / f"{number}-{item.path.stem}") if explain else unrecorded
            item = _answer(ask, item, record)
        say_result(item, as_json=as_json, top=top)
        status = max(status, EXIT_STATUS[item.outcome])
    sys.exit(status)


def _answer(ask: Callable[[Clip, Recorder], Result], clip: Clip, record: Recorder) -> Result:
    try:
        return ask(clip, record)
    except InputError as error:
        return _failed(clip.path, error)


def _failed(path: Path, error: InputError) -> Result:
    return Result(str(path), Outcome.ERROR, error=str(error))

"""edgeid identify and edgeid verify."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from edge_runtime.capture.files import expand
from edge_runtime.cli import options
from edge_runtime.cli.explain import Explanation
from edge_runtime.cli.output import progress, say_result
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Recorder, unrecorded
from edge_runtime.domain.results import Outcome, Result
from edge_runtime.recognizer import Recognizer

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

    Exits with 0 if all matched, 1 if some did not, and 2 after an error.
    """
    with Recognizer.open(**opening) as recognizer:
        recognizer.registry()
        _answer_all(
            paths,
            lambda path, record: recognizer.identify(path, top=top, record=record),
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
            paths,
            lambda path, record: recognizer.verify(person.id, path, record=record),
            explain,
            as_json,
        )


def _answer_all(
    paths: Sequence[Path],
    ask: Callable[[Path, Recorder], Result],
    explain: Path | None,
    as_json: bool,
    top: int = 0,
) -> None:
    inputs: list[Path | Result] = []
    for path in paths:
        try:
            inputs += expand([path])
        except InputError as error:
            inputs.append(_failed(path, error))
    # On a terminal, the results themselves show the progress.
    is_silent = len(inputs) > LONG_BATCH and not sys.stdout.isatty()
    status = 0
    for number, item in enumerate(
        progress(inputs, "images", None) if is_silent else inputs, start=1
    ):
        if isinstance(item, Path):
            record = Explanation(explain / f"{number}-{item.stem}") if explain else unrecorded
            item = _answer(ask, item, record)
        say_result(item, as_json=as_json, top=top)
        status = max(status, EXIT_STATUS[item.outcome])
    sys.exit(status)


def _answer(ask: Callable[[Path, Recorder], Result], path: Path, record: Recorder) -> Result:
    try:
        return ask(path, record)
    except InputError as error:
        return _failed(path, error)


def _failed(path: Path, error: InputError) -> Result:
    return Result(str(path), Outcome.ERROR, error=str(error))

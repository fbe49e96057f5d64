"""Results go to stdout; progress and remarks go to stderr."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO, cast

import click

from edge_runtime.domain.disk import hand_over
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.home import OWN_FILES
from edge_runtime.domain.people import Person
from edge_runtime.domain.results import ADVICE, Outcome, Result

COLOURS = {Outcome.MATCH: "green", Outcome.NO_MATCH: "red", Outcome.RETRY: "yellow"}
PROGRESS_DELAY = 1.0  # seconds: quick work shows no bar


def say(text: str, *, err: bool = False) -> None:
    # A file's name need not be valid Unicode.
    click.echo(text.encode(errors="backslashreplace").decode(), err=err)


def say_json(fields: dict[str, Any]) -> None:
    say(json.dumps(fields, ensure_ascii=False))


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def say_result(
    result: Result, *, as_json: bool, top: int = 0, more: Mapping[str, str] | None = None
) -> None:
    """`more` is what a door made of it."""
    if result.error:
        say(f"Error: {result.error}", err=True)
    if as_json:
        fields = asdict(result) | dict(more or {})
        say_json({name: value for name, value in fields.items() if top or name != "candidates"})
    elif not result.error:
        access = "; {access}: {reason}".format_map(more) if more else ""
        verdict = click.style(result.outcome.replace("_", " "), COLOURS[result.outcome], bold=True)
        say(f"{result.source}: {verdict}{_particulars(result)}{access}")
        for rank, candidate in enumerate(result.candidates, start=1):
            say(f"  {rank}. {candidate.person} ({candidate.score:.3f})")


def describe(person: Person) -> str:
    credentials = [
        f"{credential.side or ''} {credential.modality} ({credential.samples} "
        f"sample{'s' * (credential.samples != 1)}{', duress' * credential.duress})".strip()
        for credential in person.credentials
    ]
    return (
        ", ".join(credentials + ["card"] * bool(person.card) + ["PIN"] * person.has_pin)
        or "nothing yet"
    )


def progress(work: Iterable[Any] | None, name: str, length: int | None) -> Any:
    """A bar that appears once the work has taken a while. In a log, it is redrawn seldom."""
    from tqdm import tqdm

    interval = 0.1 if sys.stderr.isatty() else 10
    return tqdm(work, name, length, leave=False, delay=PROGRESS_DELAY, mininterval=interval)


@contextmanager
def private_file(path: Path | None, encoding: str = "utf-8") -> Iterator[TextIO]:
    """Personal data: a new file is for its owner alone. With no path, or -, it is stdout."""
    if path is None or str(path) == "-":
        cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
        yield sys.stdout
        return
    if path.resolve().name in OWN_FILES and path.exists():
        raise InputError(f"{path} is one of edgeid's own files. Choose another name.")
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with open(descriptor, "w", encoding=encoding, errors="backslashreplace", newline="") as file:
        if path.is_file():
            hand_over(path, path.resolve().parent)
        yield file


def _particulars(result: Result) -> str:
    if result.hint:
        return f", {result.hint}: {ADVICE[result.hint]}"
    score = "" if result.score is None else f" (score {result.score:.3f})"
    return f", {result.person}{score}" if result.person else score

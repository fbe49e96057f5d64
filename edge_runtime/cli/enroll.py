"""edgeid enroll."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from edge_runtime.capture.files import identities_in
from edge_runtime.capture.sources import Frame
from edge_runtime.cli import options
from edge_runtime.cli.output import describe, progress, say, say_json
from edge_runtime.cli.run import open_source, source_option
from edge_runtime.domain.errors import EnrolmentError, InputError, PersonError
from edge_runtime.operations.enrol import Enrolment
from edge_runtime.recognizer import Recognizer
from edge_runtime.terminal.live import one_presentation


@click.command()
@click.argument("name", required=False)
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--from", "folder", type=options.FOLDER, help="Enrol each sub-folder under its name.")
@click.option("--add", is_flag=True, help="Add images or the other palm to an enrolled person.")
@click.option("--replace", is_flag=True, help="Replace an enrolled person's palm on that side.")
@click.option("--namesake", is_flag=True, help="Enrol a new person under a name that is in use.")
@source_option
@options.recognizer
@options.as_json
def enroll(
    name: str | None,
    paths: Sequence[Path],
    folder: Path | None,
    add: bool,
    replace: bool,
    namesake: bool,
    source: str | None,
    as_json: bool,
    **opening: Any,
) -> None:
    """Enrol NAME from images, videos or folders or, with no PATH, from the camera.

    The images are sorted into at most one left and one right palm, and the best of each are kept.
    """
    if (name is None) == (folder is None) or (source and (paths or folder)):
        raise click.UsageError("Give NAME and PATHs, or NAME for the camera, or --from FOLDER.")
    mode = {"add": add, "replace": replace, "namesake": namesake}
    with Recognizer.open(**opening) as recognizer:
        if folder:
            sys.exit(_enroll_all(recognizer, folder, mode, as_json))
        with progress(None, "frames", None) as bar:
            offered: Iterable[Path | Frame] = paths or _live(recognizer, source)
            enrolment = recognizer.enroll(name or "", offered, **mode, tick=bar.update)
        sys.exit(_report(enrolment, as_json))


def _enroll_all(recognizer: Recognizer, folder: Path, mode: dict[str, Any], as_json: bool) -> int:
    identities, status = identities_in(folder), 0
    for name, paths in progress(identities.items(), "people", len(identities)):
        try:
            status = max(status, _report(recognizer.enroll(name, paths, **mode), as_json))
        except (EnrolmentError, InputError, PersonError) as error:
            say(f"Error: {folder / name}: {error}", err=True)
            if as_json:
                say_json({"name": name, "error": str(error)})
            status = 2
    return status


def _live(recognizer: Recognizer, source: str | None) -> Iterator[Frame]:
    say("Hold one open palm before the camera, and move it a little.", err=True)
    pipeline = recognizer.pipeline
    frames = open_source(source or pipeline.settings.camera.source, pipeline.is_colour)
    return one_presentation(pipeline, (one for one in frames if isinstance(one, Frame)))


def _report(enrolment: Enrolment, as_json: bool) -> int:
    """Show an enrolment, and give the exit status that it deserves."""
    for error in enrolment.errors:
        say(f"Error: {error}", err=True)
    for source, hint in enrolment.retries:
        say(f"Left out {source}: {hint}.", err=True)
    person = enrolment.person
    if as_json:
        say_json(asdict(person))
    else:
        say(f"Enrolled {person.name}: {describe(person)}.")
    return 2 if enrolment.errors else 0

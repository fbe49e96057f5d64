"""edgeid enroll."""

import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from edge_runtime.camera.feed import Feed
from edge_runtime.capture.files import identities_in
from edge_runtime.capture.sources import Frame
from edge_runtime.cli import options
from edge_runtime.cli.output import describe, progress, say, say_json
from edge_runtime.cli.sources import recorded_frames
from edge_runtime.domain.author import author
from edge_runtime.domain.cores import across_cores
from edge_runtime.domain.errors import EdgeIdError, EnrolmentError, InputError, PersonError
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.people import name_key
from edge_runtime.domain.settings import is_camera
from edge_runtime.modalities import MODALITIES
from edge_runtime.operations.enrol import Enrolment, vetted
from edge_runtime.operations.gathering import Gathered, gather
from edge_runtime.recognizer import Recognizer
from edge_runtime.service.api import Client
from edge_runtime.service.borrowing import borrowed_frames
from edge_runtime.terminal.live import record


@click.command()
@click.argument("name", required=False)
@click.argument("paths", nargs=-1, type=options.PATH, metavar="[PATH]...")
@click.option("--from", "folder", type=options.FOLDER, help="Enrol each sub-folder under its name.")
@click.option("--add", is_flag=True, help="Add images or the other palm to an enrolled person.")
@click.option("--replace", is_flag=True, help="Replace an enrolled person's palm on that side.")
@click.option("--namesake", is_flag=True, help="Enrol a new person under a name that is in use.")
@options.groups
@options.consent
@options.source
@options.yes
@options.recognizer
@options.as_json
def enroll(
    name: str | None,
    paths: Sequence[Path],
    folder: Path | None,
    add: bool,
    replace: bool,
    namesake: bool,
    groups: Sequence[str],
    consent: str | None,
    source: str | None,
    yes: bool,
    as_json: bool,
    **opening: Any,
) -> None:
    """Enrol NAME from images, videos or folders or, with no PATH, from the camera.

    The images are sorted into at most one left and one right palm, and the best of each are kept.
    Enrolling someone records that they have consented.
    """
    if (name is None) == (folder is None) or (source and (paths or folder)):
        raise click.UsageError("Give NAME and PATHs, or NAME for the camera, or --from FOLDER.")
    mode: dict[str, Any] = {
        "add": add,
        "replace": replace,
        "namesake": namesake,
        "groups": groups,
        "consent": consent,
    }
    with Recognizer.open(**opening) as recognizer, ExitStack() as stack:
        if folder:
            with recognizer.registry().database.scrubbed() if replace else nullcontext():
                status = _enroll_all(recognizer, folder, mode, as_json)
            sys.exit(status)
        offered: Iterable[Path | Frame | Capture] = paths or _live(
            recognizer, name or "", source, yes, stack
        )
        with progress(None, "frames", None) as bar:
            enrolment = recognizer.enroll(name or "", offered, **mode, tick=bar.update)
        sys.exit(_report(enrolment, recognizer, as_json))


def _enroll_all(recognizer: Recognizer, folder: Path, mode: dict[str, Any], as_json: bool) -> int:
    identities, status, names = identities_in(folder), 0, dict[str, str]()
    outcomes = across_cores(partial(_gathered, recognizer), identities.values())
    for name, gathered in zip(
        identities, progress(outcomes, "people", len(identities)), strict=True
    ):
        try:
            if isinstance(gathered, Exception):
                raise gathered
            if mode["replace"] and (twin := names.setdefault(name_key(name), name)) != name:
                raise EnrolmentError(f"{twin} is the same name, and has just been replaced.")
            enrolment = recognizer.enroll(name, gathered, **mode)
            status = max(status, _report(enrolment, recognizer, as_json))
        except (EnrolmentError, InputError, PersonError) as error:
            say(f"Error: {folder / name}: {error}", err=True)
            if as_json:
                say_json({"name": name, "error": str(error)})
            status = 2
    return status


def _gathered(recognizer: Recognizer, paths: Sequence[Path]) -> Gathered | Exception:
    try:
        gathered = gather(recognizer.pipeline, paths)
    except (EnrolmentError, InputError) as error:
        return error
    with suppress(EdgeIdError):  # the enrolment itself then searches, and says what is wrong
        return vetted(recognizer.registry(), gathered)
    return gathered


def _live(
    recognizer: Recognizer, name: str, source: str | None, yes: bool, stack: ExitStack
) -> list[Frame | Capture]:
    """One presentation, from the running terminal's camera if there is one."""
    pipeline = recognizer.pipeline
    kind = MODALITIES[pipeline.bundle.manifest.modality]
    say(f"{kind.invitation.capitalize()}.", err=True)
    if not source and (terminal := Client.connect(recognizer.home)):
        frames = borrowed_frames(stack.enter_context(terminal), author())
        recorded = record(pipeline, frames)
        if not yes:  # the door may be out of sight, and anyone can put up a hand
            question = f"A {kind.noun} was recorded. Was it {name}'s, and do they consent?"
            click.confirm(question, abort=True, err=True)
        return recorded
    source = source or pipeline.settings.camera.source
    if is_camera(source):
        with closing(Feed(source, pipeline.settings, is_colour=pipeline.is_colour)) as feed:
            return record(pipeline, feed.frames(), feed.meter)
    readable = (
        one for one in recorded_frames(source, pipeline.is_colour) if isinstance(one, Frame)
    )
    return record(pipeline, readable)


def _report(enrolment: Enrolment, recognizer: Recognizer, as_json: bool) -> int:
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
        if person.groups:
            say(f"Groups: {', '.join(person.groups)}.")
        elif recognizer.pipeline.settings.has_door:
            say("They are in no group, so the door will refuse them. See: edgeid groups", err=True)
    return 2 if enrolment.errors else 0

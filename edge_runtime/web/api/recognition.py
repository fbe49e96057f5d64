"""Recognise and enrol from uploaded images. None of this reaches the door."""

import shutil
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import File, Form, UploadFile
from pydantic import BaseModel, Field

from edge_runtime.domain.errors import EnrolmentError, InputError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import Person
from edge_runtime.domain.results import Result
from edge_runtime.store.accounts import Scope
from edge_runtime.store.database import Database
from edge_runtime.store.events import log
from edge_runtime.web.api.common import Body, Modality, Text, ThePerson, make_router
from edge_runtime.web.guard import needing
from edge_runtime.web.office import TheDatabase, TheOffice

if TYPE_CHECKING:
    from edge_runtime.operations.enrol import Enrolment
    from edge_runtime.recognizer import Recognizer

router = make_router("Recognition")

Parts = Annotated[list[UploadFile], File(description="An image, a video, or the images of a set.")]


class Terms(Body):
    name: Annotated[Text, Field(description="A new name; or, to add or replace, a name or an ID.")]
    mode: Literal["new", "namesake", "add", "replace"] = "new"
    groups: Annotated[list[Text], Field(max_length=1000, default_factory=list)]
    model: Modality = None
    consents: Annotated[bool, Field(description="It must be true.")]
    consent: Annotated[Text | None, Field(description="How they consented.")] = None

    def enrol(self, recognizer: "Recognizer", images: Iterable[Any]) -> "Enrolment":
        if not self.consents:
            raise EnrolmentError("Nobody can be enrolled without their consent.")
        mode: dict[str, Any] = {} if self.mode == "new" else {self.mode: True}
        return recognizer.enroll(
            self.name, images, groups=self.groups, consent=self.consent, **mode
        )


class Upload(Terms):
    images: list[UploadFile]


class Enrolled(BaseModel):
    person: Person
    left_out: list[str]


@router.post("/api/identify", **needing(Scope.IDENTIFY))
def identify(
    image: Parts, office: TheOffice, database: TheDatabase, model: Modality = None
) -> Result:
    """Who is this, if anyone? It says nothing of whether they may pass, and moves no door."""
    with office.recognizer(model) as recognizer, ExitStack() as scratch:
        return _logged(recognizer.identify(_probe(recognizer, image, scratch)), image[0], database)


@router.post("/api/people/{person_id}/verify", **needing(Scope.IDENTIFY))
def verify(
    person: ThePerson,
    image: Parts,
    office: TheOffice,
    database: TheDatabase,
    model: Modality = None,
) -> Result:
    """Is this that person? It moves no door."""
    with office.recognizer(model) as recognizer, ExitStack() as scratch:
        probe = _probe(recognizer, image, scratch)
        return _logged(recognizer.verify(person.id, probe), image[0], database)


@router.post("/api/enrol", status_code=201, **needing(Scope.WRITE_PEOPLE))
def enrol(
    upload: Annotated[Upload, Form(media_type="multipart/form-data")], office: TheOffice
) -> Enrolled:
    """Enrol someone from images or videos. Where the model takes sets, the images make one."""
    with office.recognizer(upload.model) as recognizer, ExitStack() as scratch:
        done = upload.enrol(recognizer, (_read(recognizer, one, scratch) for one in upload.images))
    return Enrolled(
        person=done.person, left_out=[f"{image}: {hint}" for image, hint in done.retries]
    )


def _probe(recognizer: "Recognizer", parts: list[UploadFile], scratch: ExitStack) -> Any:
    from edge_runtime.capture.files import is_video

    if len(parts) == 1:
        return _read(recognizer, parts[0], scratch)
    if not recognizer.pipeline.sets or any(is_video(Path(one.filename or "")) for one in parts):
        raise InputError("Send one image or one video. Only gait and image sets take more images.")
    return (_read(recognizer, one, scratch) for one in parts)


def _read(recognizer: "Recognizer", part: UploadFile, scratch: ExitStack) -> Any:
    """An image's pixels, or the path of a video, since OpenCV reads those only from files."""
    from edge_runtime.capture.files import is_video
    from edge_runtime.capture.images import decode_image

    name = part.filename or "The image"
    if not is_video(Path(name)):
        return decode_image(part.file, name, is_colour=recognizer.pipeline.is_colour)
    video = Path(scratch.enter_context(TemporaryDirectory()), "upload" + Path(name).suffix)
    with video.open("wb") as file:
        shutil.copyfileobj(part.file, file)
    return video


def _logged(result: Result, image: UploadFile, database: Database) -> Result:
    kind = Kind.IDENTIFIED if result else Kind.NOT_IDENTIFIED
    log(database, kind, "an uploaded image", result.person_id)
    return replace(result, source=image.filename)

"""Recognise and enrol from uploaded images. None of this reaches the door."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import File, Form, UploadFile
from pydantic import BaseModel, Field

from edge_runtime.domain.errors import EnrolmentError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import Person
from edge_runtime.domain.results import Result
from edge_runtime.store.accounts import Scope
from edge_runtime.store.database import Database
from edge_runtime.store.events import log
from edge_runtime.web.api.common import Body, Modality, Text, ThePerson, make_router
from edge_runtime.web.api.uploads import uploads_for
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
    with office.recognizer(model) as recognizer, uploads_for(recognizer.pipeline) as uploads:
        return _logged(recognizer.identify(uploads.probe(image)), image[0], database)


@router.post("/api/people/{person_id}/verify", **needing(Scope.IDENTIFY))
def verify(
    person: ThePerson,
    image: Parts,
    office: TheOffice,
    database: TheDatabase,
    model: Modality = None,
) -> Result:
    """Is this that person? It moves no door."""
    with office.recognizer(model) as recognizer, uploads_for(recognizer.pipeline) as uploads:
        probe = uploads.probe(image)
        return _logged(recognizer.verify(person.id, probe), image[0], database)


@router.post("/api/enrol", status_code=201, **needing(Scope.WRITE_PEOPLE))
def enrol(
    upload: Annotated[Upload, Form(media_type="multipart/form-data")], office: TheOffice
) -> Enrolled:
    """Enrol someone from images or videos. Where the model takes sets, the images make one."""
    with office.recognizer(upload.model) as recognizer, uploads_for(recognizer.pipeline) as uploads:
        done = upload.enrol(recognizer, map(uploads.read, upload.images))
    left_out = [*done.errors, *(f"{image}: {hint}" for image, hint in done.retries)]
    return Enrolled(person=done.person, left_out=[*map(uploads.retold, left_out)])


def _logged(result: Result, image: UploadFile, database: Database) -> Result:
    kind = Kind.IDENTIFIED if result else Kind.NOT_IDENTIFIED
    log(database, kind, "an uploaded image", result.person_id)
    return replace(result, source=image.filename)

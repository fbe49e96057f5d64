"""The terminal's camera: its preview, and enrolling at it."""

import base64
from typing import TYPE_CHECKING, Annotated, Literal

from fastapi import HTTPException
from pydantic import BaseModel, Field

from edge_runtime.domain.author import author
from edge_runtime.domain.errors import ServiceError
from edge_runtime.domain.people import Person
from edge_runtime.domain.results import ADVICE, Hint
from edge_runtime.store.accounts import Scope
from edge_runtime.web.api.common import Body, Modality, make_router
from edge_runtime.web.api.recognition import Terms
from edge_runtime.web.guard import needing
from edge_runtime.web.office import Office, TheOffice

if TYPE_CHECKING:
    from edge_runtime.web.enrolling import LiveEnrolment

router = make_router("Camera")
admin = needing(Scope.ADMIN)


class Preview(BaseModel):
    picture: str  # a data URL
    width: int
    height: int
    outline: list[tuple[int, int]]
    hint: Hint | None
    advice: str | None
    exposure_us: float | None
    brightness: int
    saturated: float
    focus: float | None
    palm_pixels: int | None


class Progress(BaseModel):
    step: str
    samples: int
    wanted: int
    problem: str
    person_id: str | None


class Visitor(Body):
    person: Annotated[int, Field(ge=1, le=1000)]
    side: Literal["left", "right"] = "right"


@router.get("/api/camera", **admin)
def get_preview(office: TheOffice) -> Preview:
    """A small live picture, with the palm's outline and measures for aiming."""
    if not (seen := office.lately("preview")):
        raise ServiceError("The camera sends no picture.")
    picture = f"data:image/jpeg;base64,{base64.b64encode(seen['jpeg']).decode()}"
    return Preview(picture=picture, advice=ADVICE.get(seen["hint"]), **seen)


@router.post("/api/camera/simulate", status_code=204, **admin)
def simulate(visitor: Visitor, office: TheOffice) -> None:
    """Have a synthetic person hold up a hand, if the camera is simulated."""
    office.ask("simulate", **visitor.model_dump())


@router.post("/api/enrolment", status_code=201, **admin)
def begin_enrolment(office: TheOffice, model: Modality = None) -> Progress:
    """Record a palm at the camera. Meanwhile no palm opens the door."""
    from edge_runtime.web.enrolling import LiveEnrolment

    if earlier := office.enrolment:
        if earlier.is_busy and earlier.owner != author():
            raise ServiceError(f"{earlier.owner} is enrolling someone.")
        earlier.cancel()
    office.enrolment = LiveEnrolment(office, model)
    return get_enrolment(office)


@router.get("/api/enrolment", **admin)
def get_enrolment(office: TheOffice) -> Progress:
    """How far it has come."""
    mine = _mine(office)
    return Progress(
        step=mine.step,
        samples=len(mine.frames),
        wanted=mine.wanted,
        problem=mine.problem,
        person_id=mine.person.id if mine.person else None,
    )


@router.put("/api/enrolment", **admin)
def save_enrolment(terms: Terms, office: TheOffice) -> Person:
    """Store the recorded palm, and begin its test match."""
    return _mine(office).save(lambda recognizer, frames: terms.enrol(recognizer, frames).person)


@router.delete("/api/enrolment", status_code=204, **admin)
def cancel_enrolment(office: TheOffice) -> None:
    """Give the camera back, and forget what was not saved."""
    _mine(office).cancel()
    office.enrolment = None


def _mine(office: Office) -> "LiveEnrolment":
    if not office.enrolment or office.enrolment.owner != author():
        raise HTTPException(404, "You have no enrolment under way.")
    return office.enrolment

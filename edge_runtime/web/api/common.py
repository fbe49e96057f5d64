"""Types and answers that several routes share."""

import io
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, ConfigDict, Field

from edge_runtime.domain.people import Person
from edge_runtime.domain.spreadsheet import write_rows
from edge_runtime.modalities import MODALITIES
from edge_runtime.web.office import ThePeople

Text = Annotated[str, Field(max_length=500)]


# Never a path: a caller may choose only among the active models.
Modality = Annotated[str | None, Field(pattern=f"^({'|'.join(MODALITIES)})$")]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt limit on access must not pass unseen


class Problem(BaseModel):
    detail: str


def make_router(tag: str) -> APIRouter:
    refusal: dict[str, Any] = {
        "model": Problem,
        "description": "It was refused. `detail` says why.",
    }
    return APIRouter(tags=[tag], responses={"4XX": refusal})


def _person(person_id: str, people: ThePeople) -> Person:
    if not (person := people.get(person_id)):
        raise HTTPException(404, "There is no such person.")
    return person


ThePerson = Annotated[Person, Depends(_person)]


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def spreadsheet(name: str, batches: Iterable[Iterable[Iterable[object]]]) -> StreamingResponse:
    def parts() -> Iterable[str]:
        yield "\ufeff"  # or Excel would not take it for UTF-8
        for rows in batches:
            write_rows(text := io.StringIO(), rows)
            yield text.getvalue()

    return StreamingResponse(parts(), media_type="text/csv", headers=attachment(name))

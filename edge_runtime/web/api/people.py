"""People."""

from datetime import date
from typing import Annotated

from fastapi import Query, UploadFile
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel, Field

from edge_runtime.domain.people import Person
from edge_runtime.operations import people as operations
from edge_runtime.operations import roster
from edge_runtime.operations.people import Edit
from edge_runtime.store.accounts import Scope
from edge_runtime.web.api.common import Body, Text, ThePerson, attachment, make_router, spreadsheet
from edge_runtime.web.guard import needing
from edge_runtime.web.office import ThePeople

router = make_router("People")
reading, writing = needing(Scope.READ_PEOPLE), needing(Scope.WRITE_PEOPLE)

Offset = Annotated[int, Query(ge=0, le=10**9)]


class Particulars(Body):
    """What is left out stays as it is, and null clears."""

    groups: Annotated[tuple[Text, ...], Field(max_length=1000)] = ()
    valid_from: date | None = None
    valid_until: date | None = None
    suspended: bool = False
    card: Text | None = None
    pin: Text | None = None
    consent: Text = ""
    namesake: bool = False

    def edit(self) -> Edit:
        return Edit(**self.model_dump(exclude_unset=True, exclude={"namesake"}))


class Newcomer(Particulars):
    name: Text


class Changes(Particulars):
    name: Text = ""
    duress: Text | None = None


class Page(BaseModel):
    total: int
    people: list[Person]


@router.get("/api/people", **reading)
def list_people(
    people: ThePeople,
    search: Text = "",
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Page:
    """By name. `search` is a part of a name, or a card's number."""
    total, found = people.search(search, offset, limit)
    return Page(total=total, people=found)


@router.post("/api/people", status_code=201, **writing)
def add_person(newcomer: Newcomer, people: ThePeople) -> Person:
    """Add someone with no palm."""
    return operations.add(people, newcomer.name, newcomer.edit(), namesake=newcomer.namesake)


@router.get("/api/people.csv", response_class=Response, **reading)
def export_people(people: ThePeople) -> Response:
    """Everyone, as a spreadsheet."""
    return spreadsheet("people.csv", [roster.export_people(people)])


@router.post("/api/people.csv", **writing)
def import_people(file: UploadFile, people: ThePeople, dry_run: bool = False) -> roster.Imported:
    """Add and update people from a spreadsheet, all or nothing. A dry run is the preview."""
    return roster.import_people(people, file.filename or "The file", file.file, dry_run=dry_run)


@router.get("/api/people/{person_id}", **reading)
def get_person(person: ThePerson) -> Person:
    """One person."""
    return person


@router.patch("/api/people/{person_id}", **writing)
def edit_person(person: ThePerson, changes: Changes, people: ThePeople) -> Person:
    """Change their name, groups, dates, card, PIN or duress palm, or suspend them."""
    return operations.edit(people, person.id, changes.edit(), namesake=changes.namesake)


@router.delete("/api/people/{person_id}", status_code=204, **writing)
def erase_person(person: ThePerson, people: ThePeople) -> None:
    """Erase them, with their samples and templates."""
    operations.erase(people, [person.id])


@router.get("/api/people/{person_id}/export", **needing(Scope.ADMIN))
def export_person(person: ThePerson, people: ThePeople) -> Response:
    """All that is held about them. Samples and templates are only counted."""
    return JSONResponse(
        operations.dossier(people, person.id), headers=attachment(f"{person.id}.json")
    )

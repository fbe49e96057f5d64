"""The audit log."""

from itertools import chain, islice
from typing import Annotated

from fastapi import Depends, Query
from fastapi.responses import Response
from pydantic import BaseModel

from edge_runtime.domain.events import Kind
from edge_runtime.operations.events import localised, make_filter
from edge_runtime.store import events
from edge_runtime.store.accounts import Scope
from edge_runtime.store.events import LAST_NUMBER, PAGE, Filter, Row
from edge_runtime.web.api.common import Text, make_router, spreadsheet
from edge_runtime.web.guard import needing
from edge_runtime.web.office import TheDatabase, TheOffice, ThePeople

router = make_router("Events")

Number = Annotated[int, Query(ge=0, le=LAST_NUMBER)]


class Event(BaseModel):
    number: int
    time: str
    kind: str
    person: str | None
    person_id: str | None
    reason: str | None
    author: str | None
    terminal: str | None


def _filter(
    office: TheOffice,
    people: ThePeople,
    kind: Annotated[list[Text], Query(max_length=50)] = [],  # noqa: B006 - FastAPI copies it
    person: Text = "",
    since: Text = "",
    until: Text = "",
) -> Filter:
    return make_filter(people, office.settings.site.zone, kind, person, since, until)


TheFilter = Annotated[Filter, Depends(_filter)]


@router.get("/api/events", **needing(Scope.EVENTS))
def list_events(
    database: TheDatabase,
    wanted: TheFilter,
    before: Number = LAST_NUMBER,
    after: Annotated[int | None, Query(ge=0, le=LAST_NUMBER)] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[Event]:
    """The newest first, from `before` a number; or, to follow the log, those `after` one."""
    if after is None:
        rows = events.newest(database, wanted, limit, before)
    else:
        rows = list(islice(events.read(database, wanted, after), limit))
    return [Event(**row._asdict()) for row in rows]


@router.get("/api/events.csv", response_class=Response, **needing(Scope.EVENTS))
def export_events(office: TheOffice, database: TheDatabase, wanted: TheFilter) -> Response:
    """As a spreadsheet, oldest first, in the site's time."""
    events.log(database, Kind.EXPORTED, "events")
    rows = chain([Row._fields], localised(events.read(database, wanted), office.settings.site.zone))
    return spreadsheet("events.csv", iter(lambda: list(islice(rows, PAGE)), []))

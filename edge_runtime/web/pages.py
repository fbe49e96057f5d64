"""The console's pages."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from edge_runtime.access.rules import Refusal
from edge_runtime.domain.clock import Clock
from edge_runtime.domain.events import Kind
from edge_runtime.domain.results import ADVICE
from edge_runtime.domain.settings import SIMULATED_CAMERA
from edge_runtime.modalities import MODALITIES
from edge_runtime.operations.accounts import TOKEN, TOKEN_SCOPES
from edge_runtime.operations.events import localised, make_filter
from edge_runtime.store import events
from edge_runtime.store.accounts import Accounts, Scope
from edge_runtime.store.active import read_active
from edge_runtime.store.database import Database
from edge_runtime.store.events import LAST_NUMBER, Filter
from edge_runtime.store.site import Site
from edge_runtime.web.api.common import Modality, Text, ThePerson
from edge_runtime.web.api.events import Number, TheFilter
from edge_runtime.web.api.people import Offset
from edge_runtime.web.api.site import list_terminals
from edge_runtime.web.api.upkeep import list_models
from edge_runtime.web.guard import needing
from edge_runtime.web.health import health
from edge_runtime.web.office import Office, TheDatabase, TheOffice, ThePeople, TheRules
from edge_runtime.web.rendering import render

router = APIRouter(dependencies=needing(Scope.ADMIN)["dependencies"])

ROWS = 50
RECENT = 10
ROUTINE = [kind.value for kind in (Kind.UNLOCKED, Kind.OPENED, Kind.CLOSED, Kind.LOCKED)]
REMEDIES: dict[str, str] = {hint: f"They should {advice}." for hint, advice in ADVICE.items()} | {
    Refusal.NOT_RECOGNISED: "A stranger, or a hand or face that is not enrolled.",
    Refusal.UNKNOWN_CARD: "The card is on nobody's record.",
    Refusal.NOBODY_NAMED: "The palm or the card comes first.",
    Refusal.WRONG_PIN: "If they have forgotten it, give them a new one.",
    Refusal.PIN_BLOCKED: "They can try again in five minutes.",
    Refusal.PAUSED: "Several attempts had just failed. It lasts a few seconds.",
    Refusal.TOO_SLOW: "They did not go on to their PIN, card or palm.",
    Refusal.NO_SECOND_FACTOR: "Give them a PIN or a card.",
    Refusal.CARD_ALONE: "Enrol their palm.",
    Refusal.LOCKDOWN: "Nobody gets in until it is ended, on the Today page.",
    Refusal.SUSPENDED: "Resume them on their page.",
    Refusal.NO_GROUP: "Put them in a group on their page.",
    Refusal.OTHER_DOOR: "Their groups are limited to other doors.",
    Refusal.RESTORED: "It must first hear who has been removed. See the Set-up page.",
    Refusal.NOT_YET_VALID: "Their first day is still to come.",
    Refusal.EXPIRED: "Their last day has passed.",
    Refusal.OUT_OF_HOURS: "None of their groups was open at that time.",
    Refusal.HOLIDAY: "Their schedule is closed on holidays.",
    Refusal.CLOCK: "Check the clock, on the Today page.",
    Refusal.NO_TIME_ZONE: "The installer must set the time zone.",
}


@router.get("/")
def today(request: Request, office: TheOffice, people: ThePeople, rules: TheRules) -> Response:
    zone, state = office.settings.site.zone, health(office, rules)
    now = Clock(office.home).now().astimezone(zone)
    counts = {
        kind: events.count(people.database, make_filter(people, zone, [kind], since=f"{now:%F}"))
        for kind in map(str, (Kind.GRANTED, Kind.REFUSED, Kind.DURESS))
    }
    log = _log(office, people.database, Filter(but_not=ROUTINE), RECENT)
    is_simulated = state.source == SIMULATED_CAMERA
    return render(
        request, "today", state=state, now=now, counts=counts, is_simulated=is_simulated, **log
    )


@router.get("/people")
def people(
    request: Request, people: ThePeople, rules: TheRules, search: Text = "", offset: Offset = 0
) -> Response:
    total, found = people.search(search, offset, ROWS)
    return render(
        request,
        "people",
        people=found,
        total=total,
        offset=offset,
        rows=ROWS,
        groups=rules.groups(),
    )


@router.get("/people/{person_id}")
def person(request: Request, person: ThePerson, office: TheOffice, rules: TheRules) -> Response:
    log = _log(office, rules.database, Filter(person_id=person.id, but_not=ROUTINE), RECENT)
    return render(request, "person", person=person, groups=rules.groups(), **log)


@router.get("/enrol")
def enrol(
    request: Request,
    office: TheOffice,
    people: ThePeople,
    rules: TheRules,
    person: Text = "",
    model: Modality = None,
) -> Response:
    modality = model or office.modality
    return render(
        request,
        "enrol",
        person=people.get(person),
        groups=rules.groups(),
        is_simulated=_is_simulated(office),
        model=model,
        modality=modality,
        kinds={
            name: kind
            for name, kind in MODALITIES.items()
            if name in (modality, *office.models) or read_active(people.database, name)
        },
    )


@router.get("/access")
def access(request: Request, rules: TheRules) -> Response:
    groups = {group: len(rules.members(group.name)) for group in rules.groups()}
    return render(
        request,
        "access",
        groups=groups,
        schedules=rules.schedules(),
        holidays=rules.holidays(),
        doors=Site(rules.database).door_names(),
    )


@router.get("/events")
def event_log(
    request: Request,
    office: TheOffice,
    database: TheDatabase,
    wanted: TheFilter,
    before: Number = LAST_NUMBER,
) -> Response:
    log = _log(office, database, wanted, ROWS, before)
    return render(request, "events", kinds=sorted(Kind), rows=ROWS, **log)


@router.get("/setup")
def setup(request: Request, office: TheOffice, database: TheDatabase) -> Response:
    return render(
        request,
        "setup",
        models=list_models(office),
        terminals=list_terminals(office, database),
        tokens=Accounts(database).all(TOKEN),
        scopes=TOKEN_SCOPES,
        is_simulated=_is_simulated(office),
        **_log(office, database, Filter([Kind.BACKED_UP.value]), 1),
    )


@router.get("/api")
def reference(request: Request) -> Response:
    return render(request, "api", schema=request.app.openapi())


def _log(
    office: Office, database: Database, wanted: Filter, count: int, before: int = LAST_NUMBER
) -> dict[str, Any]:
    rows = events.newest(database, wanted, count, before)
    return {"events": list(localised(rows, office.settings.site.zone)), "remedies": REMEDIES}


def _is_simulated(office: Office) -> bool:
    return bool((office.lately("status") or {}).get("source") == SIMULATED_CAMERA)

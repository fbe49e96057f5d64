"""The door and the terminal's health."""

from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST

from edge_runtime.domain.author import author
from edge_runtime.operations.rules import lock_down
from edge_runtime.store.accounts import Scope
from edge_runtime.web.api.common import Body, make_router
from edge_runtime.web.guard import needing
from edge_runtime.web.health import Health, health, metrics
from edge_runtime.web.office import TheOffice, TheRules

router = make_router("Door")
VITAL = {"camera", "model", "store"}


class Lockdown(Body):
    on: bool


@router.get("/healthz", responses={503: {"description": "It cannot."}})
def healthz(office: TheOffice) -> Response:
    """Whether the terminal can recognise people. It needs no token."""
    status = office.lately("status")
    is_well = bool(status) and not VITAL & status["faults"].keys()
    return JSONResponse({"ok": is_well}, 200 if is_well else 503)


@router.get("/metrics", response_class=Response, **needing(Scope.STATUS))
def get_metrics(office: TheOffice, rules: TheRules) -> Response:
    """For Prometheus."""
    return Response(metrics(health(office, rules)), media_type=CONTENT_TYPE_LATEST)


@router.get("/api/status", **needing(Scope.STATUS))
def get_status(office: TheOffice, rules: TheRules) -> Health:
    """The door's state, and the terminal's health."""
    return health(office, rules)


@router.post("/api/door/unlock", status_code=204, **needing(Scope.DOOR))
def unlock(office: TheOffice) -> None:
    """Unlock the door once."""
    office.ask("unlock", author=author())


@router.put("/api/door/lockdown", status_code=204, **needing(Scope.DOOR))
def set_lockdown(lockdown: Lockdown, rules: TheRules) -> None:
    """Refuse everyone, or end that. The exit button and the fire input still unlock."""
    lock_down(rules, lockdown.on)

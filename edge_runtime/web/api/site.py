"""The terminals of a site."""

from fastapi.responses import Response

from edge_runtime.store.accounts import Scope
from edge_runtime.store.site import Site
from edge_runtime.sync import roll
from edge_runtime.web.api.common import Body, Text, attachment, make_router
from edge_runtime.web.guard import needing
from edge_runtime.web.office import TheDatabase, TheOffice

router = make_router("Site")


class Door(Body):
    name: Text


@router.get("/api/site/terminals", **needing(Scope.STATUS))
def list_terminals(office: TheOffice, database: TheDatabase) -> list[roll.Standing]:
    """With their health and their lag, this one first. There are none outside a site."""
    site = Site(database)
    return roll.standings(site, office.settings.site) if site.membership() else []


@router.post("/api/site/terminals", response_class=Response, **needing(Scope.ADMIN))
def invite(door: Door, database: TheDatabase) -> Response:
    """The file with which one new terminal can join, once."""
    from edge_runtime.sync import membership

    invitation = membership.invite(database, door.name)
    return Response(
        invitation, media_type="application/json", headers=attachment("door.invitation")
    )


@router.delete("/api/site/terminals", status_code=204, **needing(Scope.ADMIN))
def expel(name: Text, database: TheDatabase) -> None:
    """Expel a terminal, and change the site's key."""
    from edge_runtime.sync import membership

    membership.expel(database, name)

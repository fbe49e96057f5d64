"""The doctor's checks, models, backups, tokens and one's own password."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, BinaryIO

from fastapi import HTTPException, Request
from fastapi.responses import Response, StreamingResponse

from edge_runtime.domain.clock import Clock
from edge_runtime.domain.disk import scratch_in
from edge_runtime.domain.errors import AccountError
from edge_runtime.operations import accounts
from edge_runtime.operations.clock import set_clock
from edge_runtime.store.accounts import Accounts, Scope
from edge_runtime.web.api.common import Body, Text, attachment, make_router
from edge_runtime.web.guard import needing
from edge_runtime.web.office import TheDatabase, TheOffice

router = make_router("Set-up")
admin = needing(Scope.ADMIN)


class Model(Body):
    name: Text


class Backup(Body):
    passphrase: Text
    again: Text


class Token(Body):
    name: Text
    scopes: list[Scope]


class Password(Body):
    old: Text
    new: Text


@router.get("/api/checks", **admin)
def run_checks(office: TheOffice) -> list[dict[str, str | None]]:
    """What `edgeid doctor` finds."""
    from edge_runtime.doctor import CHECKS, examine

    found = examine(office.home, None, list(CHECKS), office.settings)
    return [{"check": check} | asdict(finding) for check, finding in found]


@router.get("/api/models", **admin)
def list_models(office: TheOffice) -> list[dict[str, Any]]:
    """The shipped and the installed models."""
    from edge_runtime.catalogue import Catalogue

    return Catalogue(office.home).listing()


@router.put("/api/models/active", **admin)
def use_model(model: Model, office: TheOffice) -> dict[str, Any]:
    """Change to an installed model. It is refused if anyone would stop matching."""
    from edge_runtime.catalogue import Catalogue
    from edge_runtime.operations.models import use

    catalogue = Catalogue(office.home)
    if not (bundle := catalogue.all().get(model.name)):
        raise HTTPException(404, "There is no such model.")
    return asdict(use(catalogue, bundle, office.settings))


@router.post("/api/backup", response_class=Response, **admin)
def back_up(backup: Backup, office: TheOffice) -> Response:
    """The store, the settings and the models, encrypted under this passphrase."""
    from edge_runtime.operations.backup import back_up

    if backup.passphrase != backup.again:
        raise HTTPException(400, "The two passphrases differ.")
    with scratch_in(office.home) as scratch:
        summary = back_up(office.home, path := scratch / "backup", backup.passphrase)
        file = path.open("rb")  # it lasts, with no name, until it has been sent
    headers = attachment(f"edgeid-{summary.made[:10]}.backup")
    return StreamingResponse(_parts(file), media_type="application/octet-stream", headers=headers)


@router.post("/api/clock/confirm", status_code=204, **admin)
def confirm_clock(office: TheOffice, database: TheDatabase) -> None:
    """Vouch that the terminal's clock is right, until it restarts."""
    set_clock(database, Clock(office.home), None)


@router.post("/api/tokens", status_code=201, **admin)
def add_token(token: Token, database: TheDatabase) -> dict[str, str]:
    """Make a token. It cannot be shown again."""
    return {"token": accounts.add_token(Accounts(database), token.name, token.scopes)}


@router.delete("/api/tokens", status_code=204, **admin)
def revoke_token(name: Text, database: TheDatabase) -> None:
    """Revoke a token."""
    accounts.remove(Accounts(database), accounts.TOKEN, name)


@router.put("/api/password", status_code=204, **admin)
def change_password(
    request: Request, password: Password, office: TheOffice, database: TheDatabase
) -> None:
    """Change your own password. That ends all your sessions."""
    name, sessions = request.state.account.name, office.sessions
    with sessions.logging_in:
        if sessions.is_throttled(name, name) or not accounts.admin_with(
            Accounts(database), name, password.old
        ):
            sessions.failed(name, name)
            raise AccountError("The old password is wrong, or there have been too many tries.")
        accounts.change_password(Accounts(database), name, password.new)


def _parts(file: BinaryIO) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(1 << 20), b"")

"""Logging in and out."""

import unicodedata
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from edge_runtime.domain.events import Event, Kind
from edge_runtime.operations.accounts import ADMIN, admin_with
from edge_runtime.store.accounts import Accounts, Scope
from edge_runtime.store.events import record
from edge_runtime.web.guard import COOKIE, needing
from edge_runtime.web.office import TheOffice
from edge_runtime.web.rendering import render
from edge_runtime.web.sessions import FAILURES_WITHIN, LONGEST_SECONDS

router = APIRouter()

Typed = Annotated[str, Form(max_length=1000)]


@router.get("/login")
def login_page(request: Request, office: TheOffice) -> Response:
    with office.database() as database:
        return render(request, "login", has_admins=bool(Accounts(database).all(ADMIN)))


@router.post("/login")
def log_in(request: Request, office: TheOffice, name: Typed = "", password: Typed = "") -> Response:
    sessions, address = office.sessions, request.client.host if request.client else "?"
    guessed = "".join(
        unicodedata.normalize("NFKC", name).casefold().split()
    )  # as accounts match it
    with sessions.logging_in, office.database() as database:
        if sessions.is_throttled(address, guessed):
            problem = f"Too many tries. Wait {FAILURES_WITHIN // 60} minutes."
            return render(request, "login", 429, problem=problem, name=name, has_admins=True)
        if not (admin := admin_with(Accounts(database), name, password)):
            sessions.failed(address, guessed)
            # Not with the name, which may be a password in the wrong box.
            record(database, Event(Kind.LOGIN_FAILED, f"from {address}"))
            problem = "That name or password is wrong."
            return render(request, "login", 401, problem=problem, name=name, has_admins=True)
        record(database, Event(Kind.LOGGED_IN, f"from {address}", author=admin.author))
        cookie = sessions.begin(admin.secret)
    response = RedirectResponse("/", 303)
    is_secure = office.settings.console.has_tls
    response.set_cookie(
        COOKIE, cookie, LONGEST_SECONDS, secure=is_secure, httponly=True, samesite="strict"
    )
    return response


@router.post("/logout", status_code=204, **needing(Scope.ADMIN))
def log_out(request: Request, response: Response, office: TheOffice) -> None:
    office.sessions.end(request.cookies.get(COOKIE, ""))
    response.delete_cookie(COOKIE)

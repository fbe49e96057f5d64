"""What every request passes before its body is read. A route is private unless it is named here."""

import hmac
import time
from contextlib import ExitStack
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException, Request, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, RedirectResponse, Response
from fastapi.security import HTTPBearer
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Send
from starlette.types import Scope as Connection

from edge_runtime.domain.author import acting_as
from edge_runtime.domain.errors import StoreError
from edge_runtime.operations.accounts import ADMIN, holder_of
from edge_runtime.store.accounts import Account, Accounts, Scope
from edge_runtime.web.office import Office
from edge_runtime.web.rendering import CONTENT_POLICY
from edge_runtime.web.tls import own_names

PUBLIC = {"/login", "/healthz"}
MOST_UPLOADED = 32_000_000  # bytes, of files in one request
MOST_OTHERWISE = 64_000
COOKIE = "edgeid_session"
HEADERS = {
    "Content-Security-Policy": CONTENT_POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_BEARER = HTTPBearer(auto_error=False, description="From: edgeid tokens add")  # for OpenAPI


def needing(scope: Scope) -> dict[str, Any]:
    """A route's arguments, for it to ask for this scope and to say so."""

    async def check(request: Request, _: object = Security(_BEARER)) -> None:
        if scope not in request.state.account.scopes:
            raise HTTPException(403, f"This takes the scope {scope}.")

    return {"dependencies": [Security(check)], "openapi_extra": {"x-scope": scope.value}}


class Guard:
    def __init__(self, app: ASGIApp, office: Office) -> None:
        self._app, self._office = app, office
        self._names = {*own_names(), *map(str.lower, office.settings.console.names)}

    async def __call__(self, connection: Connection, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request = Request(connection)
        with ExitStack() as stack:
            try:
                self._check_origin(request)
                if connection["path"] not in PUBLIC:
                    account = await run_in_threadpool(self._authenticate, request, stack)
                    request.state.account = account
                    stack.callback(acting_as.reset, acting_as.set(account.author))
                answer: ASGIApp = self._app
                receive = _limited(request, receive)
            except HTTPException as refusal:
                answer = _response(request, refusal)
            await answer(connection, receive, send_with_headers)

    def _check_origin(self, request: Request) -> None:
        """Another site's page can point its own name at this device, but not an address."""
        host = request.headers.get("host", "").lower()
        try:
            if (name := urlsplit(f"//{host}").hostname) not in self._names:
                ip_address(name or "")
        except ValueError:
            raise HTTPException(400, "Unknown host. Add it to names, under [console].") from None
        origin = request.headers.get("origin", f"//{host}").lower()
        if request.method != "GET" and origin.partition("//")[2] != host:
            raise HTTPException(403, "That request came from another site.")

    def _authenticate(self, request: Request, stack: ExitStack) -> Account:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        session = self._office.sessions.find(request.cookies.get(COOKIE, ""))
        account = None
        try:
            if scheme.lower() == "bearer" or session:
                request.state.database = stack.enter_context(self._office.database())
            if scheme.lower() == "bearer":
                account = holder_of(Accounts(request.state.database), token)
            elif session:
                account = Accounts(request.state.database).with_secret(ADMIN, session.secret)
        except StoreError as error:
            raise HTTPException(503, "The store cannot be opened.") from error
        if not account:
            raise HTTPException(401, "Log in, or give a token.", {"WWW-Authenticate": "Bearer"})
        if session and account.kind == ADMIN:
            given = request.headers.get("x-csrf-token", "")
            if request.method != "GET" and not hmac.compare_digest(
                given.encode(), session.csrf.encode()
            ):
                raise HTTPException(403, "This page is out of date. Load it again.")
            request.state.csrf = session.csrf
            if "x-polling" not in request.headers:  # a page that is left open is no sign of life
                session.used = time.monotonic()
        return account


def _limited(request: Request, receive: Receive) -> Receive:
    is_upload = request.headers.get("content-type", "").startswith("multipart/")
    limit = MOST_UPLOADED if is_upload and request.scope["path"] not in PUBLIC else MOST_OTHERWISE
    too_large = HTTPException(413, f"That is over {limit / 1e6:g} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        if (received := received + len(message.get("body", b""))) > limit:
            raise too_large
        return message

    return counting


def _response(request: Request, refusal: HTTPException) -> Response:
    if refusal.status_code == 401 and "text/html" in request.headers.get("accept", ""):
        return RedirectResponse("/login", 303)
    return JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)

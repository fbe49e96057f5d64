"""Put the routes together behind the guard, and turn errors into answers."""

import re
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException

from edge_runtime.domain.errors import EdgeIdError, ServiceError, StoreError
from edge_runtime.web import login, pages
from edge_runtime.web.api import camera, door, events, people, recognition, rules, site, upkeep
from edge_runtime.web.guard import Guard
from edge_runtime.web.office import Office
from edge_runtime.web.rendering import render

# The last sentence of some errors is about the command line.
SHELL_ADVICE = re.compile(r"(?<=\.) [^.]*(--[a-z]|edgeid [a-z]+ [a-z]|: edgeid)[^.]*\.?$")


def make_app(office: Office) -> FastAPI:
    app = FastAPI(
        title="edgeid",
        version=version("edgeid"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # those pages load scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.office = office
    for module in (door, events, people, rules, recognition, camera, site, upkeep):
        app.include_router(module.router)
    for module in (login, pages):
        app.include_router(module.router, include_in_schema=False)
    for kind in (EdgeIdError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, office=office)
    return app


def _explain(request: Request, error: Exception) -> Response:
    status, detail, headers = 400, SHELL_ADVICE.sub("", str(error)), None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):  # FastAPI's own answer would repeat a PIN
        status = 422
        detail = " ".join(f"{one['loc'][-1]}: {one['msg']}." for one in error.errors())
    elif isinstance(error, ServiceError | StoreError):
        status = 503 if isinstance(error, StoreError) else 409
    if "text/html" in request.headers.get("accept", ""):
        return render(request, "error", status, detail=detail)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)

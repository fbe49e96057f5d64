"""Pages. Each holds the one style sheet and script, and the browser may run nothing else."""

import base64
import hashlib
from pathlib import Path

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup

TEMPLATES = Path(__file__).with_name("templates")
STYLE, SCRIPT = ((TEMPLATES / name).read_text("utf-8") for name in ("console.css", "console.js"))


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


CONTENT_POLICY = (
    f"default-src 'none'; style-src {_hash(STYLE)}; script-src {_hash(SCRIPT)}; img-src data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_pages.globals |= {"style": Markup(STYLE), "script": Markup(SCRIPT)}
_pages.filters["thousands"] = "{:,}".format


def render(request: Request, page: str, status: int = 200, **values: object) -> HTMLResponse:
    state = request.scope.get("state", {})
    html = _pages.get_template(f"{page}.html").render(
        values,
        account=state.get("account"),
        csrf=state.get("csrf"),
        path=request.url.path,
        query=dict(request.query_params),
        settings=request.app.state.office.settings,
    )
    return HTMLResponse(html.encode(errors="replace"), status)

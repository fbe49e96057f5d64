import re
import ssl
import time
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from edge_runtime.operations.accounts import TOKEN_SCOPES
from edge_runtime.web import guard, login, pages, sessions

LOGIN = {"name": "manager", "password": "a fine password"}


def routes(app):
    """Each method and path: from the API's own table, and from the pages', which it leaves out."""
    found = {
        (method.upper(), path): route.get("x-scope")
        for path, methods in app.openapi()["paths"].items()
        for method, route in methods.items()
    }
    for route in (*pages.router.routes, *login.router.routes):
        found |= {(method, route.path): "admin" for method in route.methods}
    return {(method, re.sub("{.*}", "x", path)): scope for (method, path), scope in found.items()}


def test_every_route_but_two_needs_authentication(app, visitor):
    table = [*routes(app), ("GET", "/api/openapi.json"), ("GET", "/added/some/day")]
    assert len(table) > 50
    for stranger in (visitor(), visitor(authorization="Bearer no", cookie="edgeid_session=no")):
        answers = {route: stranger.request(*route) for route in table}
        is_open = {
            path
            for (_, path), answer in answers.items()
            if "WWW-Authenticate" not in answer.headers
        }
        assert is_open == {"/login", "/healthz"}
        assert all(
            answer.status_code == 401
            for (_, path), answer in answers.items()
            if path not in is_open
        )


@pytest.mark.parametrize("scope", TOKEN_SCOPES)
def test_a_token_reaches_only_its_scope(app, program, scope):
    client = program(scope)
    for (method, path), needed in routes(app).items():
        if path not in guard.PUBLIC:
            assert needed, path
            assert (client.request(method, path).status_code == 403) == (needed != scope), path


def test_a_revoked_token_and_a_changed_password_stop_at_once(program, admin, edgeid, monkeypatch):
    client = program("status")
    assert (client.get("/metrics").status_code, admin.get("/").status_code) == (200, 200)
    edgeid("tokens", "remove", "status")
    edgeid("admins", "password", "manager")
    assert (client.get("/metrics").status_code, admin.get("/").status_code) == (401, 401)


def test_no_token_is_an_admin(admin):
    assert admin.post("/api/tokens", json={"name": "x", "scopes": ["admin"]}).status_code == 400


def test_secrets_are_kept_only_as_hashes(recognizer, program):
    token = program("status").headers["authorization"].split()[1]
    kept = [
        secret
        for (secret,) in recognizer.registry().database.execute("SELECT secret FROM accounts")
    ]
    assert kept[0].startswith("$argon2id$")
    assert token not in kept[1]


def test_logins_are_throttled_by_address_and_by_name(visitor):
    guesser = visitor("10.0.0.66")
    answers = [
        guesser.post("/login", data=LOGIN | {"password": "no"}).status_code for _ in range(6)
    ]
    assert answers == [401] * 5 + [429]
    assert guesser.post("/login", data=LOGIN).status_code == 429
    assert visitor().post("/login", data=LOGIN).status_code == 303
    for number in range(20):
        visitor(f"10.0.1.{number}").post(
            "/login", data={"name": " " * number + "MANAGER", "password": "no"}
        )
    assert visitor("10.0.2.1").post("/login", data=LOGIN).status_code == 429


def test_the_cookie_is_guarded_and_expires(visitor, monkeypatch):
    client, now = visitor(), time.monotonic()
    cookie = client.post("/login", data=LOGIN).headers["set-cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=strict", "Max-Age"))
    for minutes, status in ((20, 200), (31, 401)):
        clock = type("Clock", (), {"monotonic": lambda minutes=minutes: now + 60 * minutes})
        monkeypatch.setattr(sessions, "time", clock)
        assert client.get("/api/status", headers={"X-Polling": "1"}).status_code == status


def test_logging_out_ends_the_session_itself(admin, visitor):
    copy = visitor(cookie=f"{guard.COOKIE}={admin.cookies[guard.COOKIE]}")
    admin.post("/logout")
    assert copy.get("/", headers={"accept": "text/html"}).headers["location"] == "/login"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://localhost"}, 204),
        ({"host": "192.168.1.20:8470"}, 204),
        ({"X-CSRF-Token": ""}, 403),
        ({"origin": "http://elsewhere.example"}, 403),
        ({"origin": "http://localhost:9999"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "elsewhere.example"}, 400),
    ],
)
def test_other_sites_cannot_act(admin, headers, status):
    admin.headers["cookie"] = f"{guard.COOKIE}={admin.cookies[guard.COOKIE]}"
    assert admin.put("/api/door/lockdown", json={"on": True}, headers=headers).status_code == status


def test_large_bodies_are_refused(admin, visitor):
    assert visitor().post("/login", files={"name": bytes(100_000)}).status_code == 413
    assert admin.post("/api/identify", files={"image": bytes(33_000_000)}).status_code == 413
    endless = (b" " * 10_000 for _ in range(100))  # with no length given
    as_json = {"content-type": "application/json"}
    assert admin.post("/api/people", content=endless, headers=as_json).status_code == 413


def test_beyond_loopback_there_is_only_tls(site, edgeid):
    site.enrol("member", 1)
    site.configure(console={"address": "0.0.0.0"})
    site.start()
    place = f"localhost:{site.settings['console']['port']}/healthz"
    with pytest.raises((URLError, ConnectionError)):
        urlopen(f"http://{place}", timeout=60)
    trusting = ssl.create_default_context()
    trusting.verify_flags &= ~ssl.VERIFY_X509_STRICT
    trusting.load_verify_locations(site.home / "console.pem")
    with urlopen(f"https://{place}", context=trusting, timeout=60) as answer:
        assert "default-src 'none'" in answer.headers["content-security-policy"]
    assert (site.home / "console.pem").stat().st_mode & 0o777 == 0o600

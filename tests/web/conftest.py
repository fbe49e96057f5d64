import re

import pytest
from fastapi.testclient import TestClient

from edge_runtime.domain.config import load_settings
from edge_runtime.web.app import make_app
from edge_runtime.web.office import Office


@pytest.fixture
def app(recognizer, edgeid, home, monkeypatch):
    """With an admin called manager, and no terminal running."""
    monkeypatch.setenv("EDGEID_PASSWORD", "a fine password")
    edgeid("admins", "add", "manager")
    return make_app(Office(home, load_settings(home)))


@pytest.fixture
def visitor(app):
    """visitor(): a new browser that is not logged in."""

    def make(address="10.0.0.1", **headers):
        return TestClient(
            app, "http://localhost", headers=headers, follow_redirects=False, client=(address, 1)
        )

    return make


@pytest.fixture
def admin(visitor):
    client = visitor()
    client.post("/login", data={"name": "Manager", "password": "a fine password"})
    client.headers["X-CSRF-Token"] = re.search('data-csrf="(.+?)"', client.get("/").text)[1]
    return client


@pytest.fixture
def program(visitor, edgeid):
    """program(*scopes): a client with a new token, which is named after them."""

    def make(*scopes):
        made = edgeid("tokens", "add", " ".join(scopes), *(f"--scope={scope}" for scope in scopes))
        return visitor(authorization=f"Bearer {made.stdout.strip()}")

    return make

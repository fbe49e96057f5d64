import io
import json
import subprocess
import sys
from urllib.request import Request, urlopen

import httpx2
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from door_site import hand, until
from objects import views, write_video

MARKUP = '"><img src=x onerror=alert(1)>{{7*7}}'


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "png", compress_level=1)
    return "hand.png", file.getvalue()


def test_identify_and_verify(program, recognizer, photo):
    client, second = program("identify"), recognizer.people()[1].id
    assert client.post("/api/identify", files={"image": png(photo(1))}).json()["person"] == "first"
    assert (
        client.post("/api/identify", files={"image": png(photo(7))}).json()["outcome"] == "no_match"
    )
    for person, outcome in ((2, "match"), (1, "no_match")):
        answer = client.post(f"/api/people/{second}/verify", files={"image": png(photo(person))})
        assert answer.json()["outcome"] == outcome
    cut = client.post("/api/identify", files={"image": ("cut.png", png(photo(1))[1][:999])})
    assert (cut.status_code, "cut.png: the image is cut off" in cut.text) == (400, True)


def test_enrolling_from_files_takes_consent(admin, recognizer, photo):
    files = [("images", png(photo(3, shot))) for shot in (1, 2)]
    refused = admin.post("/api/enrol", data={"name": "third", "consents": False}, files=files)
    assert "consent" in refused.text
    assert (
        admin.post("/api/enrol", data={"name": "third", "consents": True}, files=files).status_code
        == 201
    )
    assert recognizer.identify(photo(3)).person == "third"
    again = admin.post("/api/enrol", data={"name": "third", "consents": True}, files=files).json()
    assert "already enrolled" in again["detail"]
    assert "--" not in again["detail"]


def test_an_unreadable_video_is_named_as_it_was_sent(admin, recognizer, photo):
    junk = ("b.mp4", b"no video")
    files = [("images", png(photo(3))), ("images", junk)]
    done = admin.post("/api/enrol", data={"name": "third", "consents": True}, files=files).json()
    assert [text[:6] for text in done["left_out"]] == ["b.mp4:"]
    assert admin.post("/api/identify", files=[("image", junk)]).json()["detail"][:6] == "b.mp4:"


def test_an_edit_changes_only_what_it_names(admin):
    admin.post("/api/groups", json={"name": "staff", "schedule": None})
    new = {"name": "Bench 1", "groups": ["staff"], "card": "007", "valid_until": "2027-12-31"}
    url = f"/api/people/{admin.post('/api/people', json=new).json()['id']}"
    person = admin.patch(url, json={"card": None, "pin": "0042"}).json()
    assert (person["groups"], person["valid_until"], person["card"]) == (
        ["staff"],
        "2027-12-31",
        None,
    )
    assert admin.patch(url, json={"vaild_until": "2020-01-01"}).status_code == 422
    assert "98765" not in admin.patch(url, json={"pin": 98765}).text
    assert (admin.delete(url).status_code, admin.get(url).status_code) == (204, 404)


def test_search_and_paging(admin):
    rows = "name,card\n" + "".join(f"Bench {number:03},{9000 + number}\n" for number in range(120))
    assert admin.post("/api/people.csv?dry_run=true", files={"file": rows}).json()["added"] == 120
    assert admin.get("/api/people").json()["total"] == 2
    admin.post("/api/people.csv", files={"file": rows})
    page = admin.get("/api/people", params={"search": "BENCH", "offset": 118}).json()
    assert (page["total"], [one["name"] for one in page["people"]]) == (
        120,
        ["Bench 118", "Bench 119"],
    )
    assert admin.get("/api/people", params={"search": "009007"}).json()["total"] == 1
    assert admin.get("/api/people", params={"search": "%"}).json()["total"] == 0
    assert "51 to 100 of 122" in admin.get("/people?offset=50").text


def test_each_action_is_logged_under_its_author(admin, program, recognizer, other_model, edgeid):
    first = recognizer.people()[0].id
    edgeid("models", "add", other_model("new"))
    door = program("door")
    start = admin.get("/api/events").json()[0]["number"]
    for method, url, body in [
        ("POST", "/api/schedules", {"name": "days", "periods": ["Mon 08:00-09:00"]}),
        ("POST", "/api/holidays", {"first": "2027-12-25"}),
        ("PATCH", f"/api/people/{first}", {"suspended": True}),
        ("GET", f"/api/people/{first}/export", None),
        ("GET", "/api/people.csv", None),
        ("GET", "/api/events.csv", None),
        ("PUT", "/api/models/active", {"name": "new"}),
        ("POST", "/api/backup", {"passphrase": "long enough", "again": "long enough"}),
        ("POST", "/api/tokens", {"name": "t", "scopes": ["status"]}),
        ("POST", "/api/clock/confirm", None),
        ("DELETE", f"/api/people/{first}", None),
    ]:
        assert admin.request(method, url, json=body).is_success, url
    door.put("/api/door/lockdown", json={"on": True})
    authors = [one["author"] for one in admin.get(f"/api/events?after={start}").json()]
    assert authors == ["manager (console)"] * 11 + ["door (token)"]


def test_a_downloaded_backup_restores(admin, edgeid, tmp_path, monkeypatch, home):
    secret = {"passphrase": "long enough", "again": "long enough"}
    (tmp_path / "backup").write_bytes(admin.post("/api/backup", json=secret).content)
    monkeypatch.setenv("EDGEID_PASSPHRASE", "long enough")
    [restored] = edgeid(
        "restore", tmp_path / "backup", "--home", tmp_path / "new", "--yes", "--json"
    ).rows
    assert restored["people"] == 2
    assert not list(home.glob(".*"))


def test_no_page_or_answer_holds_a_palm_or_runs_a_name(app, admin, recognizer):
    admin.post("/api/schedules", json={"name": MARKUP, "periods": ["Mon 08:00-09:00"]})
    admin.post("/api/groups", json={"name": MARKUP, "schedule": MARKUP})
    admin.post("/api/holidays", json={"first": "2027-12-25", "name": MARKUP})
    admin.post("/api/tokens", json={"name": MARKUP, "scopes": ["status"]})
    who = recognizer.people()[0].id
    admin.patch(f"/api/people/{who}", json={"name": MARKUP, "groups": [MARKUP], "consent": MARKUP})
    for page in ("/", "/people", f"/people/{who}", "/enrol", "/access", "/events", "/setup"):
        html = admin.get(page, params={"person": who, "search": MARKUP}).text
        assert "&lt;img src=x onerror=alert(1)&gt;{{7*7}}" in html, page
        assert "<img src=x" not in html, page
    readable = [path for path, methods in app.openapi()["paths"].items() if "get" in methods]
    for path in readable:  # one template alone has over 10,000 bytes
        assert len(admin.get(path.replace("{person_id}", who)).content) < 5000, path


def test_with_no_terminal_running(admin, visitor):
    assert visitor().get("/healthz").status_code == 503
    assert admin.post("/api/door/unlock").json() == {"detail": "The terminal is not running."}
    assert "Not running" in admin.get("/").text


@pytest.fixture
def served(site, edgeid):
    """served(method, path, ...): a call with all scopes to the console of a running terminal."""
    site.enrol("member", 1)
    scopes = ("status", "events", "people:read", "people:write", "identify", "door")
    token = edgeid("tokens", "add", "all", *(f"--scope={scope}" for scope in scopes)).stdout.strip()
    site.start()

    def call(method, path, body=None, kind="application/json"):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": kind}
        with urlopen(Request(call.url + path, body, headers, method=method), timeout=60) as answer:
            return answer.read().decode()

    call.url, call.token = f"http://127.0.0.1:{site.settings['console']['port']}", token
    return call


def test_the_door_through_the_api(site, served, edgeid):
    assert len(site.processes()) == 2
    head = b'--x\r\nContent-Disposition: form-data; name="image"; filename="1.png"\r\n\r\n'
    body = head + png(hand(1))[1] + b"\r\n--x--\r\n"
    assert json.loads(served("POST", "/api/identify", body, "multipart/form-data; boundary=x"))[
        "person"
    ]
    served("PUT", "/api/door/lockdown", b'{"on": true}')
    assert site.present(hand(1)) == ("refused", "member", "lockdown")
    assert "lockdown" in edgeid("unlock").stderr
    assert not site.pulses()
    site.press_exit()
    served("PUT", "/api/door/lockdown", b'{"on": false}')
    served("POST", "/api/door/unlock")
    until(lambda: site.pulses() == 2 and site.events("granted"))

    site.processes()[2].kill()
    assert site.present(hand(1))[0] == "granted"
    until(lambda: site.status()["counts"].get("granted") == 2)
    families = {
        one.name: one.samples for one in text_string_to_metric_families(served("GET", "/metrics"))
    }
    assert families["edgeid_up"][0].value == 1
    assert {one.labels["kind"]: one.value for one in families["edgeid_events"]}["granted"] == 2


def test_schemathesis_finds_no_server_error(site, served, edgeid, tmp_path, monkeypatch):
    """As an admin, so that it reaches every route."""

    monkeypatch.setenv("EDGEID_PASSWORD", "a fine password")
    edgeid("admins", "add", "manager")
    with httpx2.Client(base_url=served.url, timeout=60, trust_env=False) as browser:
        browser.post("/login", data={"name": "manager", "password": "a fine password"})
        csrf = browser.get("/").text.partition('data-csrf="')[2].partition('"')[0]
        cookie = browser.cookies["edgeid_session"]
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()"),
        *("run", f"{served.url}/api/openapi.json", "--checks", "not_a_server_error"),
        *("-H", f"Cookie: edgeid_session={cookie}", "-H", f"X-CSRF-Token: {csrf}"),
        *("--phases", "coverage,fuzzing", "--max-examples", "10", "--seed", "0", "--no-color"),
        *("--suppress-health-check", "all", "--request-timeout", "60"),
    ]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-5000:]
    assert len(site.events("rules changed", "account changed", "added")) > 10
    assert "Traceback" not in (site.folder / "output").read_text()


def test_sets_are_uploaded_as_images_or_as_a_video(admin, tmp_path):
    terms = {"name": "thing", "consents": "true", "model": "image-set"}
    enrolled = admin.post(
        "/api/enrol", data=terms, files=[("images", png(one)) for one in views(1)]
    )
    assert enrolled.json()["person"]["credentials"][0]["samples"] == 1
    video = write_video(tmp_path / "turn.avi", views(1, 5))
    images = [("image", png(one)) for one in views(1, 5)]
    for files in (images, [("image", ("turn.avi", video.read_bytes()))]):
        assert admin.post("/api/identify?model=image-set", files=files).json()["person"] == "thing"
    assert "one image or one video" in admin.post("/api/identify", files=images).json()["detail"]
    assert "Enrol a set of views instead" in admin.get("/enrol").text


def test_a_sites_terminals_are_invited_listed_and_expelled(admin, edgeid, tmp_path):
    assert admin.get("/api/site/terminals").json() == []
    edgeid("site", "create", "front", "--broker", "127.0.0.1", "--out", tmp_path / "broker")
    assert admin.post("/api/site/terminals", json={"name": MARKUP}).json()["name"] == MARKUP
    group = {"name": "office", "schedule": None}
    admin.post("/api/groups", json=group | {"doors": [MARKUP]})
    admin.put("/api/groups", json=group)
    assert [one["doors"] for one in admin.get("/api/groups").json() if one["name"] == "office"] == [
        [MARKUP]
    ]
    for page in ("/setup", "/access"):
        assert "&lt;img src=x" in admin.get(page).text
        assert "<img src=x" not in admin.get(page).text
    admin.delete("/api/site/terminals", params={"name": MARKUP})
    assert [one["role"] for one in admin.get("/api/site/terminals").json()] == [
        "primary",
        "expelled",
    ]

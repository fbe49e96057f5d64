"""`edgeid demo --serve`, in Debian's Chromium."""

import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from door_site import free_port, hand

QUIET = [
    *("--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PHONE = {"width": 375, "height": 720}
NAME = "<b>Bench</b> & 'four'"

expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """Logged in. Nothing may be blocked, fail in the script, or be loaded from elsewhere."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    command = [sys.executable, "-m", "edge_runtime", "demo", "--serve", "--port", str(free_port())]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo,
        sync_playwright() as driver,
    ):
        try:
            told = "".join(demo.stdout.readline() for _ in range(5))
            url, name, password = re.search(
                r"Open (\S+)\s+Name: (\S+)\s+Password: (\S+)", told
            ).groups()
            page = driver.chromium.launch(executable_path=chromium, args=QUIET).new_page(
                base_url=url
            )
            page.set_default_timeout(60_000)
            problems = []
            page.on("pageerror", lambda error: problems.append(error))
            page.on(
                "console", lambda line: "Security Policy" in line.text and problems.append(line)
            )
            page.on(
                "request",
                lambda one: url in one.url or one.url[:4] == "data" or problems.append(one),
            )
            page.on("dialog", lambda dialog: dialog.accept())
            log_in(page, name, password)
            yield page
            assert not problems
        finally:
            demo.terminate()


def log_in(page, name, password):
    for _ in range(600):  # until the port is open
        try:
            page.goto("/")
            break
        except Exception:
            page.wait_for_timeout(100)
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Today")).to_be_visible()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, level=1)).to_be_visible()


def test_enrol_be_admitted_erase_be_refused(page):
    go(page, "Enrol")
    form = page.locator("#enrolment")
    form.get_by_label("Name", exact=True).fill(NAME)
    form.get_by_label("staff").check()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Hold one open palm")).to_be_visible()
    press(page, "Hand 4")
    expect(page.locator("polygon")).to_have_attribute("points", re.compile(r"\d"))
    expect(form.get_by_label("They agree that")).to_be_focused()
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    expect(page.get_by_text("show the same palm again")).to_be_visible()
    press(page, "Hand 4")
    expect(page.get_by_text("Found", exact=True)).to_be_visible()  # the preview lags the match
    expect(page.get_by_text("It matches")).to_be_visible()
    expect(page.get_by_text("Nobody in view")).to_be_visible()
    page.wait_for_timeout(2000)  # the door waits for the camera to be clear

    go(page, "Today")
    expect(page.get_by_text("0 let in")).to_be_visible()
    press(page, "Hand 4")
    granted = page.get_by_role("listitem").filter(has_text="granted")
    expect(granted).to_contain_text(NAME)
    expect(page.get_by_text("1 let in")).to_be_visible()

    granted.get_by_role("link").click()
    expect(page.get_by_text("attested by the operator")).to_be_visible()
    press(page, "Erase")
    expect(page.get_by_text("Erased.")).to_be_visible()
    expect(page.get_by_text(NAME)).to_have_count(0)
    go(page, "Set-up")
    expect(page.get_by_text("Nobody in view")).to_be_visible()
    page.wait_for_timeout(500)
    go(page, "Today")
    press(page, "Hand 4")
    expect(page.get_by_role("listitem").filter(has_text="not recognised")).to_contain_text(
        "A stranger"
    )
    expect(page.get_by_text("1 let in and 1 refused")).to_be_visible()


def test_the_office_work_on_a_phone(page, tmp_path):
    page.set_viewport_size(PHONE)
    press(page, "Lock down")
    expect(page.get_by_text("Locked down")).to_be_visible()
    press(page, "End the lockdown")
    press(page, "Unlock now")
    expect(page.get_by_text("Unlocked", exact=True)).to_be_visible()

    go(page, "Access")
    page.get_by_text("New schedule").click()
    form = page.locator("details[open] form")
    form.get_by_label("Name").fill("days")
    form.get_by_label("Hours").fill("Mon-Fri 8-17")
    press(page, "Make the schedule")
    expect(form.locator("output")).to_contain_text("is no period")
    form.get_by_label("Hours").fill("Mon-Fri 08:00-17:00\nSat 08:00-12:00")
    press(page, "Make the schedule")
    expect(page.locator("summary").filter(has_text="Sat 08:00-12:00")).to_be_visible()

    go(page, "People")
    (tmp_path / "people.csv").write_text("Name;Groups;Card\nBench 5;Staff;0042\n")
    page.get_by_label("A CSV file").set_input_files(tmp_path / "people.csv")
    press(page, "Preview")
    expect(page.get_by_text("Row 2: new; groups: staff; card")).to_be_visible()
    press(page, "Import")
    page.get_by_role("link", name="Bench 5").click()
    page.get_by_label("Last day").fill("2030-01-31")
    page.get_by_label("PIN").fill("0420")
    press(page, "Save")
    expect(page.get_by_text("valid until: 2030-01-31; PIN")).to_be_visible()

    page.get_by_role("link", name="Enrol a palm").click()
    page.get_by_text("From image files instead").click()
    Image.fromarray(hand(8)).save(tmp_path / "palm.png")
    page.get_by_label("Images").set_input_files(tmp_path / "palm.png")
    page.locator("details").get_by_label("They agree that").check()
    press(page, "Enrol from files")
    expect(page.get_by_text("Right palm")).to_be_visible()

    go(page, "Set-up")
    press(page, "Run the checks")
    expect(page.get_by_text("passes its self-test")).to_be_visible()
    for label in ("Passphrase", "Once more"):
        page.get_by_label(label).fill("long enough")
    with page.expect_download() as download:
        press(page, "Download a backup")
    assert download.value.path().stat().st_size > 1_000_000

    for path in ("/", "/enrol", "/people", "/access", "/events", "/setup", "/api"):
        page.goto(path)
        assert page.locator("html").evaluate("it => it.scrollWidth") <= PHONE["width"], path
    press(page, "Log out")
    expect(page.get_by_role("button", name="Log in")).to_be_visible()

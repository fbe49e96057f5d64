"""Sets, enrolled at the camera of a running terminal. test_browser.py does so with palms."""

from itertools import cycle

import cv2

from door_site import SHAPE, until
from objects import views


def test_a_set_is_recorded_saved_and_tested(site, admin):
    turning = cycle([cv2.resize(view, SHAPE[::-1]) for view in views(1, count=6)])

    def turned_until_done():
        site.show(next(turning))
        site.wait_frames(2)
        progress = admin.get("/api/enrolment").json()
        return progress["step"] not in ("recording", "lifting", "testing") and progress

    site.show(next(turning))
    site.start()
    admin.post("/api/enrolment?model=image-set").raise_for_status()
    progress = until(turned_until_done)
    assert (progress["step"], progress["samples"], progress["wanted"]) == ("recorded", 1, 1)
    person = admin.put("/api/enrolment", json={"name": "thing", "consents": True}).json()
    assert [one["modality"] for one in person["credentials"]] == ["image-set"]
    assert until(turned_until_done)["step"] == "matched"

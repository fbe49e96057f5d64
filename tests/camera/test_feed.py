import json
from contextlib import closing
from itertools import islice

import cv2
import numpy as np
import pytest

from door_site import LAMP, SHAPE, hand
from edge_runtime.camera import feed as feeds
from edge_runtime.camera import picamera
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.errors import InputError
from edge_runtime.domain.modality import Capture
from edge_runtime.domain.settings import Settings
from edge_runtime.terminal.sight import see

DARK = np.zeros(SHAPE, np.uint8)


@pytest.fixture
def camera(site, monkeypatch):
    monkeypatch.setenv("FAKE_HARDWARE", str(site.folder))
    monkeypatch.setenv("FAKE_PERIOD", "0")
    monkeypatch.setattr(feeds, "LONGEST_FRAME", 60)

    def open_feed(**settings):
        site.configure(camera=settings)
        return closing(feeds.Feed("picamera", load_settings(site.home)))

    return open_feed


def test_how_a_pi_camera_is_set_up(site, camera):
    site.show(hand(1))
    with camera(focus_cm=20) as feed:
        assert np.array_equal(next(feed.frames()).image[1:], hand(1)[1:])
    started = json.loads((site.folder / "starts").read_text())
    assert (started["tuning"], started["queue"]) == ("imx708_wide_noir.json", False)
    assert started["controls"] == {
        "ExposureTime": 4000,
        "AnalogueGain": 1,
        "AfMode": 0,
        "LensPosition": 5,
    }


@pytest.mark.parametrize("brightness", [0.3, 2.5, 6])
def test_exposure_settles_on_the_palm(site, camera, pipeline, brightness):
    site.show(hand(1) * np.float32(brightness))
    with camera() as feed:
        frames = islice(feed.frames(), 60)
        looks = [(frame, see(pipeline, frame, feed.meter)) for frame in frames]
    frame, capture = looks[-1]
    assert 130 < np.percentile(frame.image[capture.sample.region], 90) < 215
    assert len({frame.exposure for frame, _ in looks[-15:]}) == 1


def test_a_frozen_feed_gives_no_frame_however_often_it_is_reopened(site, camera, monkeypatch):
    monkeypatch.setattr(feeds, "FROZEN_AFTER", 0.05)
    with camera() as feed:
        next(feed.frames())
        site.show(hand(1), fault="frozen")
        feed.next()  # the last empty frame
        for _ in range(3):
            with pytest.raises(InputError, match="frozen"):
                next(feed.frames())


def test_a_black_room_is_not_frozen(site, camera, monkeypatch):
    monkeypatch.setattr(feeds, "FROZEN_AFTER", 0)
    site.show(DARK, fault="frozen")
    with camera() as feed:
        assert len(list(islice(feed.frames(), 5))) == 5


def test_a_loose_cable_times_out_and_the_camera_is_opened_again(site, camera, monkeypatch):
    monkeypatch.setattr(picamera, "TIMEOUT_SECONDS", 0)
    site.show(fault="loose")
    with camera(lamp_pin=LAMP) as feed:
        with pytest.raises(InputError, match="picamera: it timed out"):
            feed.next()
        assert not site.history("lamp")[-1][1]
        site.show()
        assert next(feed.frames()).image.shape == SHAPE


def test_a_strobe_takes_the_rooms_light_away(site, camera, pipeline):
    site.show(hand(1) // 2, glowing=np.tile(np.uint8([40] * 4 + [0] * 4), (480, 80)))
    with camera(lamp_pin=LAMP, strobe=True) as feed:
        frame = feed.next()
        assert feed.lamp_gain() > 30
    assert np.array_equal(frame.image[1:], hand(1)[1:] // 2)
    assert isinstance(see(pipeline, frame), Capture)


@pytest.mark.parametrize("flicker", [0, 0.3])
def test_a_strobe_refuses_a_screen(site, camera, pipeline, flicker):
    site.show(hand(1) * np.float32(flicker), glowing=hand(1))
    with camera(lamp_pin=LAMP, strobe=True) as feed:
        assert see(pipeline, feed.next()).hint == "not lit by the lamp"


def test_a_webcam_that_stops_is_reported_and_released(monkeypatch):
    calls = []

    class Webcam:
        def __init__(self, device, api):
            calls.append((device, api))
            self.frames = [None, *(np.dstack([hand(1, shot)] * 3) for shot in (2, 1))]

        def retrieve(self):
            return None, self.frames.pop()

        def __getattr__(self, name):
            return lambda *_: calls.append(name) or True

    monkeypatch.setattr(cv2, "VideoCapture", Webcam)
    monkeypatch.setattr(feeds, "LONGEST_FRAME", 60)
    frames = feeds.Feed("webcam:3", Settings()).frames()
    assert np.array_equal(next(frames).image, hand(1, 1))
    with pytest.raises(InputError, match="webcam:3: it stopped"):
        next(frames)
    assert (calls[0], calls[-1]) == ((3, cv2.CAP_V4L2), "release")

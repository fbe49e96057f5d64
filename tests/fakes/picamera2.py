"""Stands in for the camera's hardware. It films the scene that $FAKE_HARDWARE/scene.npz holds.

`lit` is what the lamp lights and `glowing` what shines by itself, both as they look at an exposure
of 4,000. `fault` may be "frozen", "loose" (captures time out) or "stuck" (closing hangs too).
"""

import json
import os
import random
import time
from collections import deque
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np

CONTROLS = ("ExposureTime", "AnalogueGain", "AfMode", "LensPosition")  # a mono sensor's
LATE_BY = 7  # frames, before a control lands
PADDING = 32


class Picamera2:
    def __init__(self, camera_num=0, tuning=None):
        self._folder = Path(os.environ["FAKE_HARDWARE"])
        self._period = float(os.environ.get("FAKE_PERIOD", 1 / 30))
        self.camera_properties = {"Model": "imx708_wide"}
        self.camera_controls = dict.fromkeys(CONTROLS)
        self._tuning, self._controls, self._version, self._made = tuning, {}, None, None
        self._scene = {"fault": ""}

    @staticmethod
    def load_tuning_file(tuning_file):
        return tuning_file

    def create_video_configuration(self, main, buffer_count, queue, controls):
        return {"main": main, "queue": queue, "controls": controls}

    def configure(self, camera_config):
        self.camera_config = camera_config
        self.set_controls(camera_config["controls"])

    def set_controls(self, controls):
        if unlisted := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {unlisted} is not advertised by libcamera")
        self._controls = self._controls | controls

    def start(self):
        self._coming = deque([self._controls] * LATE_BY, LATE_BY)
        with (self._folder / "starts").open("a") as log:
            print(json.dumps({"tuning": self._tuning} | self.camera_config), file=log)

    @contextmanager
    def captured_request(self, wait=None, flush=None):
        time.sleep(self._period - time.monotonic() % self._period if self._period else 0)
        self._load()
        if self._scene["fault"] in ("loose", "stuck"):
            time.sleep(wait)
            raise TimeoutError
        metadata = self._coming[0]
        self._coming.append(self._controls)
        planes = self._film(metadata["ExposureTime"] * metadata["AnalogueGain"] / 4000)
        if self._scene["fault"] != "frozen":
            planes[0, :8] ^= np.frombuffer(random.randbytes(8), np.uint8) & 3
        yield SimpleNamespace(make_array=lambda name: planes, get_metadata=lambda: metadata)

    def cancel_all_and_flush(self):
        pass

    def close(self):
        if self._scene["fault"] == "stuck":
            time.sleep(3600)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _load(self):
        path = f"{self._folder}/scene.npz"
        if (version := os.stat(path).st_mtime_ns) != self._version:
            with np.load(path) as scene:
                self._scene = dict(scene) | {"fault": str(scene["fault"])}
            self._version, self._made = version, None
            (self._folder / "filmed").write_text(str(time.monotonic()))

    def _film(self, gain):
        lamp = self._folder / "12.log"
        is_lit = not lamp.exists() or lamp.read_text()[-2] == "1"
        if not self._made or self._made[0] != (gain, is_lit):
            light = self._scene["lit"] * np.float32(is_lit) + self._scene["glowing"]
            grey = (light * gain ** (1 / 2.2)).clip(0, 255).astype(np.uint8)
            padded = np.pad(grey, ((0, len(grey) // 2), (0, PADDING)), constant_values=128)
            self._made = (gain, is_lit), padded
        return self._made[1].copy()

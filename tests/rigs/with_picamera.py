"""Two members and two strangers come to a door. The virtual camera then repeats itself."""

import time
from pathlib import Path

import numpy as np
from inside import DOOR, INSTALL, configure, passed, relay, rows, run, until
from PIL import Image

SIZE = (640, 480)
MEMBERS, QUEUE = ["001", "002"], ["001", "003", "002", "004"]


def film():
    """Each file shows for four frames. Each gets its own noise, as a sensor would give it."""
    room = np.tile(np.linspace(10, 40, SIZE[0]), (SIZE[1], 1))
    scenes = [room] * 15
    for person in QUEUE:
        hand = Image.open(f"/mnt/{person}/2_1.jpg").convert("L").resize(SIZE)
        scenes += [np.asarray(hand)] * 8 + [room] * 8
    Path("/frames").mkdir()
    for number, scene in enumerate(scenes):
        noisy = scene + np.random.default_rng(number).normal(0, 1, scene.shape)
        picture = Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).convert("RGB")
        picture.save(f"/frames/{number}.jpg", quality=95)
    Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml").write_text(
        "cam0: {supported_formats: [{width: 640, height: 480, frame_rates: [30]}], "
        'frames: {path: "/frames/"}}'
    )


film()
run(f"{INSTALL} --wheels /wheels && systemctl stop edgeid && edgeid groups add staff")
for member in MEMBERS:
    run(f"edgeid enroll {member} /mnt/{member}/1_* --group staff")
configure(DOOR + "unlock_seconds = 0.5\n", "PYTHONPATH=/mnt/edgeid/tests/rigs/virtual_camera")
started = rows("events --last 1")[0]["number"]
run("systemctl start edgeid")


def since_start(kinds):
    return [row for row in rows(f"events {kinds}") if row["number"] > started]


until(lambda: len(since_start("--kind fault")) > 0)
decisions = [(row["kind"], row["person"]) for row in since_start("--kind granted --kind refused")]
expected = [("granted", one) if one in MEMBERS else ("refused", None) for one in QUEUE]
assert decisions == expected, since_start("")
assert sum(relay()) == len(MEMBERS)
passed("real hands through picamera2 pulsed the relay for members alone")

assert "frozen" in since_start("--kind fault")[0]["reason"]
time.sleep(15)  # in which the camera is opened again several times, and shows the first member
assert "frozen" in run("edgeid status", status=1)
assert sum(relay()) == len(MEMBERS)
passed("the same frames again were reported as frozen, and opened nothing after reopening")

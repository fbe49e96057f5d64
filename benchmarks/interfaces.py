"""Every modality through every interface, and the long jobs, as users call them.

python benchmarks/interfaces.py modalities DATA FACE_BUNDLE
python benchmarks/interfaces.py jobs PALMS...    (synthetic hands)
"""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
os.environ["EDGEID_PASSPHRASE"] = "for the benchmark"

import cv2
import httpx2
from timing import EDGEID, command, milliseconds

from edge_runtime import Recognizer
from edge_runtime.capture.files import identities_in
from edge_runtime.capture.images import read_image
from edge_runtime.capture.sources import Frame, file_frames
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.shelf import Shelf
from edge_runtime.modalities.palm.crowd import photographs
from edge_runtime.terminal.loop import Loop
from edge_runtime.terminal.set_loop import SetLoop

FOLDERS = {
    "palm": "palm/open-hands",
    "face": "face/orl",
    "texture": "texture/kth-tips2",
    "image-set": "objects/coil-20",
    "gait": "gait/raw-silhouettes",
}
MOST_EVALUATED = 1000  # palms: every pair is scored


def timed(work, rounds=7):
    return f"{milliseconds(work, rounds):.1f} ms"


def console(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home / "config.toml").write_text(f"[console]\nport = {port}\n")
    token = subprocess.check_output(
        [EDGEID, "tokens", "add", "x", "--scope=identify", "--scope=people:write"], text=True
    )
    process = subprocess.Popen([EDGEID, "console"], stderr=subprocess.DEVNULL)
    time.sleep(3)
    headers = {"Authorization": f"Bearer {token.strip()}"}
    return process, httpx2.Client(
        base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=60, trust_env=False
    )


def modality(name, folder, client):
    *_, files = identities_in(folder).values()
    cells = {"enroll --from": command("enroll", "--from", folder, "--model", name)}
    with Recognizer.open(model=name) as recognizer:
        pipeline = recognizer.pipeline
        clip, few = pipeline.clips(files)[-1], pipeline.clips(files)[:3]
        own = [file for one in few for file in one.files] if not pipeline.sets else list(clip.files)
        who = recognizer.identify(clip, top=1).candidates[0].person
        cells["Python enroll"] = timed(lambda: recognizer.enroll(who, own, replace=True), 3)
        cells["Python identify"] = timed(lambda: recognizer.identify(clip))
        images = [read_image(file, is_colour=pipeline.is_colour) for file in clip.files]

        def watch():
            loop = (SetLoop if pipeline.sets else Loop)(recognizer.registry())
            return [
                *(
                    one
                    for at, image in enumerate(images)
                    for one in loop.feed(Frame(image, "", at / 30))
                ),
                *loop.finish(),
            ]

        cells[f"live loop, {len(images)} frames"] = timed(watch)
    parts = [("image", (file.name, file.read_bytes())) for file in clip.files]
    cells["HTTP identify"] = timed(
        lambda: client.post(f"/api/identify?model={name}", files=parts).raise_for_status()
    )
    terms = {"name": who, "mode": "replace", "consents": "true", "model": name}
    uploads = [("images", (file.name, file.read_bytes())) for file in own]
    cells["HTTP enrol"] = timed(
        lambda: client.post("/api/enrol", data=terms, files=uploads).raise_for_status(), 3
    )
    cells["identify"] = command("identify", clip.path, "--model", name, rounds=3)
    cells["evaluate"] = command("evaluate", folder, "--model", name)
    return cells


def modalities(data, faces):
    for name, folder in FOLDERS.items():
        with TemporaryDirectory() as scratch:
            os.environ["EDGEID_HOME"] = scratch
            command("models", "use", faces)
            process, client = console(Path(scratch))
            try:
                print(name, modality(name, Path(data, folder), client), flush=True)
            finally:
                process.kill()
    with TemporaryDirectory() as scratch:
        os.environ["EDGEID_HOME"] = scratch
        command("models", "use", faces)
        for name, folder in FOLDERS.items():
            sizes(name, Path(data, folder), Path(scratch))
    print("--help:", command("--help", rounds=11))


def sizes(name, folder, scratch):
    """One input, as JPEG files of two sizes."""
    with Recognizer.open(model=name) as recognizer:
        recognizer.registry(create=True)
        clip = recognizer.pipeline.clips(next(iter(identities_in(folder).values())))[0]
        for size in ((320, 240), (4000, 3000)):
            (place := scratch / f"{name}-{size[0]}").mkdir()
            for file in clip.files[:20]:
                [frame] = file_frames(file, is_colour=True)
                cv2.imwrite(str(place / f"{file.stem}.jpg"), cv2.resize(frame.image, size))
            probe = place if recognizer.pipeline.sets else next(place.iterdir())
            print(name, size, timed(lambda probe=probe: recognizer.identify(probe), 3))


def jobs(*counts):
    for count in map(int, counts):
        with TemporaryDirectory() as scratch:
            os.environ["EDGEID_HOME"] = str(home := (folder := Path(scratch)) / "home")
            for person in range(count):
                (own := folder / f"hands/{person}").mkdir(parents=True)
                shots = photographs(person, range(3 * person, 3 * person + 3), cropped=True)
                for shot, image in enumerate(shots):
                    cv2.imwrite(str(own / f"{shot}.png"), image)
            other = Bundle.shipped("palm")
            other = other.with_manifest(preprocessing=other.manifest.preprocessing | {"edition": 2})
            (folder / "people.csv").write_text(
                "name,card\n" + "".join(f"p{one},{one + 1}\n" for one in range(10 * count))
            )
            print(f"{count:,} palms")
            for words in (
                ("enroll", "--from", folder / "hands", "--cropped"),
                ("evaluate", folder / "hands", "--cropped"),
                ("backup", folder / "backup"),
                ("restore", folder / "backup", "--yes"),
                ("models", "use", Shelf(folder).add(other, "other").folder),
                ("people", "remove", "0", "--yes"),
                ("people", "import", folder / "people.csv", "--yes"),
            ):
                if words[0] != "evaluate" or count <= MOST_EVALUATED:
                    print(" ", *words[:2], command(*words), flush=True)
            with Recognizer.open(home) as recognizer:
                recognizer.registry().database.execute(
                    """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)
                       INSERT INTO events (kind, reason) SELECT 'opened', i FROM n""",
                    100 * count,
                )
            print(f"  of {100 * count:,} events, the last 50:", command("events"))
            print("  all, as CSV:", command("events", "--csv", folder / "events.csv"))


if __name__ == "__main__":
    {"modalities": modalities, "jobs": jobs}[sys.argv[1]](*sys.argv[2:])

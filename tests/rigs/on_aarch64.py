"""Enrol here, and identify both here and under the emulator whose command follows the folder."""

import json
import os
import subprocess
import sys
from pathlib import Path

from PIL import Image

from edge_runtime.simulation import camera

scratch, *emulated = sys.argv[1:]
PEOPLE = 12  # of whom every other one is enrolled


def edgeid(python, *arguments):
    command = [*python, "-m", "edge_runtime", *map(str, arguments), "--home", scratch, "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    assert done.returncode in (0, 1), command
    return [json.loads(line) for line in done.stdout.splitlines()]


def hands(person):
    """Real ones, if there are any."""
    if data := os.environ.get("EDGEID_DATA"):
        return sorted(Path(data, f"palm/casia-hands/{person + 1:03}").iterdir())
    paths = [Path(scratch, f"{person}-{shot}.png") for shot in range(6)]
    for shot, path in enumerate(paths):
        Image.fromarray(camera.photograph(camera.hand_of(person), 10 * person + shot)).save(path)
    return paths


here, probes = [sys.executable], []
for person in range(PEOPLE):
    images = hands(person)
    probes += images[3:]
    if person % 2:  # half of them on each machine, since stores move between the two
        edgeid(emulated if person % 4 == 1 else here, "enroll", person, *images[:3])

ours, theirs = (edgeid(python, "identify", *probes) for python in (here, emulated))
assert [row["person"] for row in theirs] == [row["person"] for row in ours]
assert [row["outcome"] for row in theirs] == [row["outcome"] for row in ours]
matches = sum(row["outcome"] == "match" for row in theirs)
assert matches == len(probes) / 2
gap = max(abs(one["score"] - other["score"]) for one, other in zip(ours, theirs, strict=True))
print(f"passed: {len(probes)} decisions alike, {matches} of them matches; scores within {gap:.3f}")

imports = (
    "import edge_runtime.service.watch, edge_runtime.hardware.panel, edge_runtime.service.mqtt"
)
subprocess.run([*emulated, "-c", imports], check=True)
assert edgeid(emulated, "doctor", "model")[0]["state"] == "ok"
print("passed: the service's libraries import, and the model passes its self-test")

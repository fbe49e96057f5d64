"""The speed figures of docs/performance.md: edgeid and YuNet, timed in turn on one thread.

python benchmarks/speed.py DATA YUNET.onnx
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import sys
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
from timing import command, milliseconds

from edge_runtime import Recognizer
from edge_runtime.capture.images import read_image
from edge_runtime.capture.sources import Frame
from edge_runtime.evaluation.bench import populate
from edge_runtime.simulation import camera
from edge_runtime.terminal.loop import Loop

PALMS = 1000
ROUNDS = 5


def main(data: Path, yunet: Path) -> None:
    cv2.setNumThreads(1)
    hands = sorted((data / "palm/casia-hands").iterdir())
    probes = [path for hand in hands for path in sorted(hand.glob("2_*"))]
    with TemporaryDirectory() as home:
        with Recognizer.open(home) as recognizer:
            populate(recognizer.registry(create=True), PALMS - len(hands))
            for hand in hands:
                recognizer.enroll(hand.name, sorted(hand.glob("1_*")))
            face = cv2.imread(str(min((data / "face/lfw").glob("*/*"))))
            in_process(recognizer, probes, yunet, cv2.resize(face, (320, 240)))
        print("edgeid identify:", command("identify", probes[0], "--home", home, rounds=11))


def in_process(recognizer: Recognizer, probes: list[Path], yunet: Path, face: cv2.Mat) -> None:
    detector = cv2.FaceDetectorYN.create(str(yunet), "", (320, 240))
    frames, empty = [read_image(path) for path in probes], camera.empty_frame(0)
    loop, times = Loop(recognizer.registry()), defaultdict(list)
    for number, frame in enumerate(frames * ROUNDS):
        contenders = {
            "YuNet, 320x240": partial(detector.detect, face),
            "Frame to decision": partial(recognizer.identify, frame),
            "An empty frame, identify": partial(recognizer.identify, empty),
            "An empty frame, the loop": partial(list, loop.feed(Frame(empty, "", number / 30))),
        }
        for name, work in contenders.items():
            times[name].append(milliseconds(work))
    medians = {name: statistics.median(values) for name, values in times.items()}
    print(f"OpenCV {cv2.__version__}")
    for name, median in medians.items():
        print(f"{name:28}{median:7.3f} ms {median / medians['YuNet, 320x240']:6.3f} of YuNet")
    print(f"{sum(bool(recognizer.identify(frame)) for frame in frames)} of {len(frames)} matched")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

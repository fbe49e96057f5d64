import random
import subprocess
import sys
import time

import numpy as np

from edge_runtime import Recognizer
from edge_runtime.simulation import camera

ENROL_FOR_EVER = """
import sys, numpy, edge_runtime
crops = numpy.load(sys.argv[1])
with edge_runtime.Recognizer.open(cropped=True) as recognizer:
    print("ready", flush=True)
    for person in range(int(sys.argv[2]), len(crops)):
        recognizer.enroll(str(person), crops[person])
        print(person, flush=True)
"""


def test_enrolment_is_whole_or_absent_after_kill_9(tmp_path, home):
    crops = [
        [camera.close_up(hand, shot) for shot in range(3)]
        for hand in map(camera.hand_of, range(80))
    ]
    np.save(tmp_path / "crops.npy", crops)
    rng, enrolled = random.Random(0), 0
    for turn in range(10):
        command = [sys.executable, "-c", ENROL_FOR_EVER, tmp_path / "crops.npy", str(enrolled)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
            assert child.stdout.readline() == "ready\n"
            first = child.stdout.readline() if turn % 2 else ""  # a busy machine gets there too
            time.sleep(rng.uniform(0, 0.08))
            child.kill()
            acknowledged = set((first + child.stdout.read()).split())
        with Recognizer.open(home, cropped=True) as recognizer:
            database = recognizer.registry(create=True).database
            people = recognizer.people()
            assert acknowledged <= {person.name for person in people}
            assert database.execute("PRAGMA integrity_check") == [("ok",)]
            assert database.execute("SELECT count(*) FROM details") == [(3 * len(people),)]
            assert database.execute("SELECT count(*) FROM events") == [(len(people),)]
            for person in people:
                assert recognizer.identify(crops[int(person.name)][0]).person == person.name
            enrolled = len(people)
    assert enrolled


def test_another_process_s_change_holds_from_the_next_frame(recognizer, photo, saved):
    def edgeid(*arguments):
        subprocess.run([sys.executable, "-m", "edge_runtime", *arguments], check=True)

    assert recognizer.identify(photo(1)).person == "first"
    edgeid("people", "remove", "first", "--yes")
    assert recognizer.identify(photo(1)).outcome == "no_match"
    edgeid("enroll", "third", saved("3.png", photo(3, 1)))
    assert recognizer.identify(photo(3)).person == "third"
    assert recognizer.identify(photo(2)).person == "second"

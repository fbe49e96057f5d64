"""A site on loopback, with mosquitto and a real terminal for each door. The hands are synthetic.

python benchmarks/doors.py [PEOPLE [TERMINALS]]
"""

import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
sys.path.append(str(Path(__file__).parent.parent / "tests/fakes"))

import numpy as np
import psutil

import door_site
from door_site import Site, hand, until
from edge_runtime import Recognizer
from edge_runtime.domain.events import Kind
from edge_runtime.evaluation.bench import populate
from edge_runtime.modalities.palm.crop import KEPT_SIZE
from edge_runtime.operations import people, rules
from edge_runtime.store.events import log
from edge_runtime.store.packing import pack, unpack
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules
from town import Town

door_site.PATIENCE = 900
KILLS, REMOVALS = 40, 3


def count(town, name):
    with town.store(name) as database:
        return database.execute("SELECT count(*) FROM people")[0][0]


def widen(database):
    """Give the drawn crops the margin that a camera's samples have, and so their size."""
    with database.transaction():
        for sample_id, content in database.execute("SELECT id, arrays FROM samples"):
            arrays = dict(unpack(content))
            arrays["image"] = np.pad(
                arrays["image"], (KEPT_SIZE - len(arrays["image"])) // 2, "reflect"
            )
            database.execute("UPDATE samples SET arrays = ? WHERE id = ?", pack(arrays), sample_id)


def latency(door):
    """The median time to decide on a frame, over a second of a hand held up."""
    door.show(hand(5000))
    time.sleep(1)
    return door.status()["latency_ms"]


def joining(town, door, total):
    """The new door is a whole terminal, with a hand before its camera throughout."""
    town.join("door")
    start = time.monotonic()
    door.start("--quiet")
    during = []
    while count(town, "door") < total:
        during.append(latency(door))
    print(f"A new terminal took {total:,} people in {time.monotonic() - start:.1f} s")
    after = [latency(door) for _ in range(15)]
    print(f"Its time to decide: {during[-1]:.2f} ms meanwhile, {after[-1]:.2f} ms afterwards")
    door.leave()
    broker = psutil.Process(town.processes["broker"].pid).memory_info().rss
    print(f"The broker holds {broker / 1e6:.0f} MB")


def chaos(town, door, followers):
    rng = random.Random(0)
    for name in followers:
        town.join(name)
        town.start(name)
    for step in range(KILLS):
        time.sleep(rng.uniform(0, 4))
        with town.store("front") as database:
            people.add(People(database), f"late {step}", people.Edit(card=str(step + 1)))
            if step % 10 == 9:
                people.erase(People(database), [f"synthetic-{step + 100}", f"late {step - 5}"])
        for name in rng.sample(followers, 3):
            with town.store(name) as database:
                log(database, Kind.OPENED)
        victim = rng.choice([*town.processes, "broker", "front", "door"])
        if victim == "door":
            door.kill()
            door.start("--quiet")
        else:
            town.kill(victim)
            town.start(victim)
    everyone = ["door", *followers]
    while not all(one.is_up_to_date for one in town.standings().values()):
        time.sleep(2)
    wanted = town.content("front")
    same = sum(town.content(name) == wanted for name in everyone)
    for name in everyone:
        until(lambda name=name: town.events("front", name) == town.events(name))
    total = sum(len(town.events(name)) for name in everyone)
    print(f"After {KILLS} kills, {same} of {len(everyone)} followers are identical to the primary")
    print(f"Their {total} events are all in its log, once each and in order")


def removals(town, everyone):
    """From the primary's commit until the last door's."""
    for turn in range(REMOVALS):
        for name in ("front", *everyone):  # so that none is still scrubbing the last one
            with town.store(name) as database:
                until(lambda database=database: not database.execute("SELECT 1 FROM unscrubbed"))
        with ExitStack() as stack:
            stores = [
                People(stack.enter_context(town.store(name))) for name in ("front", *everyone)
            ]
            who = stores[0].one(f"synthetic-{20 + turn}").id
            command = "people", "remove", who, "--yes", "--home", town.home("front")
            with subprocess.Popen(
                [sys.executable, "-m", "edge_runtime", *command], stdout=subprocess.DEVNULL
            ):
                until(lambda who=who, stores=stores: not stores[0].get(who))
                start = time.monotonic()
                until(lambda who=who, stores=stores: not any(one.get(who) for one in stores))
                yield time.monotonic() - start


def main(total=2000, terminals=10):
    with TemporaryDirectory() as scratch, Town(folder := Path(scratch)) as town:
        with Recognizer.open(town.home("front")) as recognizer:
            populate(recognizer.registry(), total, drawn=total)
            widen(recognizer.registry().database)
            rules.add_group(Rules(recognizer.registry().database), "staff", None, False)
        town.command = "run", "--source", "simulated:live", "--quiet"
        town.start("broker", "front")
        with town.store("front") as database:
            until(lambda: database.execute("SELECT count(*) FROM shared") == [(total,)])
        with Site(town.home("door"), folder / "hardware") as door:
            joining(town, door, total)
            followers = [f"door-{number}" for number in range(terminals - 2)]
            chaos(town, door, followers)
            times = list(removals(town, ["door", *followers]))
            print(
                f"A removal reached every door in {statistics.median(times):.2f} s,",
                f"at most {max(times):.2f} s",
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

"""The running terminal, with the tests' fake camera and simulated pins, and synthetic hands.

python benchmarks/terminal.py [speed] [memory] [kills] [full-disk]     (the last needs root)
"""

import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "fakes"))

from door_site import Site, hand, until
from edge_runtime import EdgeIdError, Recognizer
from edge_runtime.evaluation.bench import populate

FRAME = 1 / 30
MEMBER, STRANGER = 50_001, 50_002  # beyond the numbers of those who fill the gallery


@contextmanager
def door(palms=0, home=None):
    with (
        TemporaryDirectory() as scratch,
        Site(home or Path(scratch, "home"), Path(scratch, "rig")) as site,
    ):
        site.enrol("member", MEMBER)
        with Recognizer.open(site.home) as recognizer:
            populate(recognizer.registry(), palms)
        yield site


def megabytes(site):
    """PSS shares the libraries out with this process too, so RSS is given as the upper bound."""
    each = [process.memory_full_info() for process in site.processes()]
    sums = {kind: sum(getattr(one, kind) for one in each) / 1e6 for kind in ("uss", "pss", "rss")}
    return ", ".join(f"{kind.upper()} {size:.1f} MB" for kind, size in sums.items())


def speed():
    with door(palms=1000) as site:
        starts = []
        for _ in range(5):
            site.kill()
            began = time.monotonic()
            site.start()
            starts.append(time.monotonic() - began)
        print(f"ready: median {statistics.median(starts):.2f} s, slowest {max(starts):.2f} s")

        def busy():
            return sum(sum(process.cpu_times()[:2]) for process in site.processes())

        before = busy()
        time.sleep(30)
        rate = site.status()["frames_per_second"]
        print(f"idle: {(busy() - before) / 30:.1%} of a core at {rate:.0f} frames/s")

        delays = [delay / FRAME for delay in hand_to_relay(site, 50)]
        print(
            f"hand to relay: median {statistics.median(delays):.2f} frames, most {max(delays):.2f}"
        )


def hand_to_relay(site, presentations):
    """Seconds from the camera's first frame of each hand."""
    delays = []
    for turn in range(presentations):
        pulses = site.pulses()
        site.show(hand(MEMBER, 10 + turn % 50))
        until(lambda pulses=pulses: site.pulses() > pulses)
        unlocked = max(moment for moment, is_on in site.history("relay") if is_on)
        delays.append(unlocked - float((site.folder / "filmed").read_text()))
        site.show()
        time.sleep(0.4)
    return delays


def memory():
    """The camera runs flat out, while members, strangers and an empty room take turns."""
    with door(palms=1000) as site:
        site.environment["FAKE_PERIOD"] = "0"
        site.configure(access={"failures": 100})
        site.start()
        marks = [10_000, 100_000, 200_000, 300_000, 400_000, 500_000]
        for turn in count():
            for scene in (hand((MEMBER, STRANGER)[turn % 2], 10 + turn % 7), None):
                site.show(scene)
                time.sleep(0.25)
            if (frames := site.status()["frames"]) >= marks[0]:
                decisions = len(site.events("granted", "refused"))
                print(f"{frames:,} frames, {decisions} decisions: {megabytes(site)}")
                if not (marks := marks[1:]):
                    return


def administer(home, first):
    """Enrol one, remove the one before, and say so each time."""
    with Recognizer.open(home) as recognizer:
        print("ready", flush=True)
        for number in count(int(first)):
            recognizer.enroll(str(number), hand(number, 1), groups=["staff"])
            print("enrolled", number, flush=True)
            if number % 2:
                recognizer.remove(str(number))
                print("removed", number, flush=True)


def kills(rounds=200):
    """Strangers, and people whose removal was acknowledged, are before the camera meanwhile."""
    rng, present, removed = random.Random(0), set(), []
    with door() as site:
        site.configure(access={"failures": 100})
        for turn in range(rounds):
            if not site.process or site.process.poll() is not None:
                site.start(wait=False)
            command = [sys.executable, __file__, "administer", site.home, str(6000 + 100 * turn)]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as admin:
                admin.stdout.readline()
                site.show(hand(int(rng.choice([STRANGER, *removed[-3:]])), rng.randrange(10, 13)))
                time.sleep(rng.uniform(0, 0.5))
                processes = site.processes()
                for victim in rng.choice([processes, processes[:1], processes[1:]]):
                    with suppress(psutil.NoSuchProcess):
                        victim.kill()
                admin.kill()
                said = [line.split() for line in admin.stdout]
            time.sleep(0.05)
            removed += [name for what, name in said if what == "removed"]
            present |= {name for what, name in said if what == "enrolled" and int(name) % 2 == 0}
            with Recognizer.open(site.home) as recognizer:
                people = {person.name: person for person in recognizer.people()}
            assert present <= people.keys(), "an enrolment was lost"
            assert not people.keys() & removed, "a removal was lost"
            assert all(person.credentials for person in people.values())
        assert not site.pulses()
        site.show()
        site.kill()
        site.start()
        assert site.present(hand(int(min(present))))[0] == "granted"
        print(
            f"{rounds} kills: {len(present) + len(removed)} enrolments and {len(removed)} removals "
            f"acknowledged, none lost; {len(site.events('refused'))} refusals logged; no pulse"
        )


def full_disk():
    with TemporaryDirectory() as disk:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", disk], check=True)
        try:
            with door(home=Path(disk, "home")) as site:
                _on_full_disk(site, Path(disk, "filler"))
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)


def _on_full_disk(site, filler):
    site.enrol("leaver", 6000)
    site.start()
    with suppress(OSError):
        filler.write_bytes(bytes(17 << 20))
    expected = {"member", "leaver"}
    with Recognizer.open(site.home) as recognizer:
        for name, change in [
            ("newcomer", lambda: recognizer.enroll("newcomer", hand(6001), groups=["staff"])),
            ("leaver", lambda: recognizer.remove("leaver")),
        ]:
            try:
                change()
                expected ^= {name}
            except EdgeIdError as error:
                print(f"{name}: {str(error).replace(str(site.home), 'HOME')}")
    for _ in range(2):
        for person, pulses in ((STRANGER, 0), (MEMBER, 1)):
            before = site.pulses()
            site.show(hand(person))
            site.wait_frames(20)
            site.leave()
            assert site.pulses() - before == pulses
        site.press_exit()
        print("full: a member and the exit button open, and no stranger;", *site.status()["faults"])
        site.kill()
        site.start()
    site.show(hand(MEMBER))
    until(site.is_unlocked)
    filler.unlink()
    until(lambda: site.events("granted"))
    with Recognizer.open(site.home) as recognizer:
        assert {person.name for person in recognizer.people()} == expected
    print("freed: the store holds just what was acknowledged, and the waiting events are written")


if __name__ == "__main__":
    if sys.argv[1:2] == ["administer"]:
        administer(*sys.argv[2:])
    for section in sys.argv[1:] or ["speed", "memory", "kills"]:
        {"speed": speed, "memory": memory, "kills": kills, "full-disk": full_disk}[section]()

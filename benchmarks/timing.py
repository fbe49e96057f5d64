"""How the benchmarks time a call, and a command."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

EDGEID = str(Path(sys.executable).with_name("edgeid"))

# A process inherits its parent's peak memory, so a small one in between does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1000)
"""


def milliseconds(work, rounds=1):
    """The median."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def command(*words, rounds=1):
    line = [sys.executable, "-c", MEASURE, EDGEID, *map(str, words)]
    runs = [map(float, subprocess.check_output(line).split()) for _ in range(rounds)]
    status, seconds, busy, megabytes = map(statistics.median, zip(*runs, strict=True))
    failure = " (error)" if status > 1 else ""
    return f"{seconds:.2f} s, {busy / seconds:.1f} cores, {megabytes:.0f} MB{failure}"

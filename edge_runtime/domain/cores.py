"""Spread a long batch over every core."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, Protocol, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

WORTH_WORKERS = 1.5  # seconds of work: starting them takes a part of that
TRIAL_SECONDS = 0.2
PARCEL_SECONDS = 0.05
AHEAD = 4  # parcels for each worker, which bounds the memory

_work: Callable[[Any], Any]  # in a worker


class Mapper(Protocol):
    """`map`, or `across_cores`."""

    def __call__(
        self, work: Callable[[Item], Outcome], items: Iterable[Item], /
    ) -> Iterator[Outcome]: ...


def across_cores(work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """As `map` does. `work` is pickled, once for each worker."""
    waiting, cores = deque(items), len(os.sched_getaffinity(0))
    done, spent = 0, 0.0
    while waiting:
        if cores > 1 and spent > TRIAL_SECONDS and len(waiting) * spent / done > WORTH_WORKERS:
            size = 1 + int(PARCEL_SECONDS * done / spent)
            yield from _in_workers(work, iter(waiting), size, cores)
            return
        start = time.perf_counter()
        outcome = work(waiting.popleft())
        done, spent = done + 1, spent + time.perf_counter() - start
        yield outcome


def _in_workers(
    work: Callable[[Item], Outcome], items: Iterator[Item], size: int, cores: int
) -> Iterator[Outcome]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(cores, get_context("spawn"), _begin, (work,))
    try:
        futures = (pool.submit(_do, one) for one in iter(lambda: list(islice(items, size)), []))
        ahead = deque(islice(futures, AHEAD * cores))
        while ahead:
            ahead.extend(islice(futures, 1))
            yield from ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the process that started it


def _do(parcel: list[Any]) -> list[Any]:
    return list(map(_work, parcel))

"""Spread a long batch over every core."""

import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from threading import Thread
from typing import Any, Protocol, TypeVar

from edge_runtime.domain.errors import EdgeIdError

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
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(cores, get_context("spawn"), _begin, (work,))
    try:
        futures = (pool.submit(_do, one) for one in iter(lambda: list(islice(items, size)), []))
        with _without_ctrl_c():  # the workers inherit that: it is for this process to stop them
            ahead = deque(islice(futures, AHEAD * cores))
        while ahead:
            ahead.extend(islice(futures, 1))
            yield from ahead.popleft().result()
    except BrokenProcessPool as error:
        raise EdgeIdError("A worker process was killed, perhaps for lack of memory.") from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _without_ctrl_c() -> Iterator[None]:
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _begin(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Or, if that is killed, this would wait for ever, with the store open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(parcel: list[Any]) -> list[Any]:
    return list(map(_work, parcel))

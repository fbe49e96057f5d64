"""A live camera before which synthetic people hold up a hand when they are asked to."""

import time
from collections.abc import Iterator
from itertools import cycle

from edge_runtime.camera.driver import Shot
from edge_runtime.domain.arrays import Image
from edge_runtime.simulation import camera

SHAPE = (480, 640)
FRAME_SECONDS = 1 / 15
VISIT_FRAMES = 60


class SimulatedCamera:
    def __init__(self) -> None:
        self._visit: Iterator[Image] = iter(())
        self._rooms = cycle([camera.empty_frame(seed, SHAPE) for seed in range(2)])
        self._count = 0

    def present(self, person: int, *, is_right: bool) -> None:
        hand = camera.hand_of(person, is_right=is_right)
        self._visit = camera.visit(hand, self._count, VISIT_FRAMES, SHAPE)

    def shoot(self, *, is_fresh: bool = False) -> Shot:
        time.sleep(FRAME_SECONDS - time.monotonic() % FRAME_SECONDS)
        self._count += 1
        image = next(self._visit, None)
        if image is None:  # cheaper than fresh noise, and enough not to look frozen
            image = next(self._rooms).copy()
            image[0, :32] = [self._count >> bit & 1 for bit in range(32)]
        return Shot(image)

    def expose(self, exposure: float) -> None:
        """Its light is always right."""

    def close(self) -> None:
        """It holds nothing."""

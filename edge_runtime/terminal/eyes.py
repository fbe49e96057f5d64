"""Several models on one stream of frames, such as a palm's and a face's."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.results import Result
from edge_runtime.terminal.loop import Loop
from edge_runtime.terminal.set_loop import SetLoop

AnyLoop: TypeAlias = Loop | SetLoop


class Eyes:
    """The first loop leads. The others speak only to name someone, since whoever shows a palm
    shows a face too, and must not be refused for that."""

    def __init__(self, loops: Sequence[AnyLoop]) -> None:
        self.loops, self.leader = loops, loops[0]

    @property
    def is_colour(self) -> bool:
        return any(loop.pipeline.is_colour for loop in self.loops)

    @property
    def has_subject(self) -> bool:
        return any(loop.has_subject for loop in self.loops)

    def feed(self, frame: Frame) -> Iterator[tuple[AnyLoop, Result]]:
        for loop in self.loops:
            yield from self._heard(
                loop, loop.feed(frame.seen_in(is_colour=loop.pipeline.is_colour))
            )

    def finish(self) -> Iterator[tuple[AnyLoop, Result]]:
        for loop in self.loops:
            yield from self._heard(loop, loop.finish())

    def abandon(self) -> None:
        for loop in self.loops:
            loop.abandon()

    def _heard(self, loop: AnyLoop, results: Iterator[Result]) -> Iterator[tuple[AnyLoop, Result]]:
        return ((loop, result) for result in results if result or loop is self.leader)

"""Lend the camera for an enrolment. No palm opens the door until the hand has left afterwards."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition

from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import ServiceError

LONGEST_LOAN = 90  # seconds
CLEAR_SECONDS = 1.0  # with no hand in view
FRAME_WAIT = 5
HANDOVER_SECONDS = 1  # for a loan that has just been given back


class Lending:
    def __init__(self) -> None:
        self._changed = Condition()
        self._until: float | None = None
        self._frame: Frame | None = None
        self._clear_at: float | None = None

    @property
    def is_lent(self) -> bool:
        return self._until is not None and time.monotonic() < self._until

    @contextmanager
    def loan(self) -> Iterator[None]:
        with self._changed:
            if not self._changed.wait_for(lambda: self._until is None, HANDOVER_SECONDS):
                raise ServiceError("Someone else is being enrolled at this camera.")
            self._until, self._frame = time.monotonic() + LONGEST_LOAN, None
            self._clear_at = self._until
        try:
            yield
        finally:
            with self._changed:
                self._until = None
                self._changed.notify_all()

    def next_frame(self) -> Frame:
        with self._changed:
            self._changed.wait_for(lambda: self._frame, FRAME_WAIT)
            frame, self._frame = self._frame, None
        if not frame:
            problem = "sends no frames" if self.is_lent else f"is lent for {LONGEST_LOAN} s at most"
            raise ServiceError(f"The terminal's camera {problem}. See: edgeid doctor")
        return frame

    def takes(self, frame: Frame, has_hand: bool) -> bool:
        """Is this frame the enrolment's, and not the door's?"""
        with self._changed:
            if self._clear_at is None:
                return False
            if self.is_lent:
                self._frame = frame
                self._changed.notify_all()
            if self.is_lent or has_hand:
                self._clear_at = frame.start + CLEAR_SECONDS
            elif frame.start >= self._clear_at:
                self._clear_at = None
            return True

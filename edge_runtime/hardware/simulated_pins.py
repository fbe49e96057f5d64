"""Pins as files in a folder, for trying a door with no Pi. As on a Pi, levels outlive a process.

An input reads 0 while the file named by its number holds 0, and otherwise 1. An output adds a line
to NUMBER.log whenever it is driven: the steady clock's time, and the level.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from gpiozero.pins.mock import MockFactory, MockPin


def simulated_factory(folder: str) -> Any:
    Path(folder).mkdir(parents=True, exist_ok=True)

    class FilePin(MockPin):  # type: ignore[misc]
        def output_with_state(self, state: bool) -> None:
            self.function = "output"
            self.state = state

        def _set_state(self, value: bool) -> None:
            super()._set_state(value)
            with open(f"{folder}/{self._number}.log", "a") as log:
                print(time.monotonic(), int(value), file=log)

        def _get_state(self) -> bool:
            if self._function == "output":
                return bool(self._state)
            with suppress(FileNotFoundError), open(f"{folder}/{self._number}", "rb", 0) as file:
                return file.read(1) != b"0"
            return True

    return MockFactory(pin_class=FilePin)

"""gpiozero devices on the Pi's header, or on simulated pins. No output ever glitches or floats."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from edge_runtime.domain.errors import EdgeIdError, ServiceError
from edge_runtime.domain.settings import Level


class Output(Protocol):
    value: Any


class Input(Protocol):
    @property
    def is_active(self) -> bool: ...


class Pins:
    """The back end is chosen here, since gpiozero would fall back on others with a mere warning."""

    def __init__(self, simulated_in: str | None) -> None:
        with _reporting("The GPIO pins"):
            if simulated_in:
                from edge_runtime.hardware.simulated_pins import simulated_factory

                self._factory = simulated_factory(simulated_in)
            else:
                from edge_runtime.hardware.header import header_factory

                self._factory = header_factory()

    def output(self, pin: int, active: Level = "high") -> Output:
        import gpiozero

        with _reporting(f"Pin {pin}"):
            device: Output = gpiozero.OutputDevice(
                pin, active_high=active == "high", initial_value=False, pin_factory=self._factory
            )
        return device

    def switch(self, pin: int) -> Input:
        """Active while it joins the pin to ground."""
        import gpiozero

        with _reporting(f"Pin {pin}"):
            device: Input = gpiozero.InputDevice(pin, pull_up=True, pin_factory=self._factory)
        return device

    def close(self) -> None:
        self._factory.close()


@contextmanager
def _reporting(what: str) -> Iterator[None]:
    try:
        yield
    except EdgeIdError:
        raise
    except ImportError as error:
        raise ServiceError(
            f"{what} need {error.name}. On a Pi: sudo apt install python3-lgpio"
        ) from error
    except Exception as error:  # lgpio's and gpiozero's errors share no other base
        raise ServiceError(
            f"{what} cannot be used: {error}. Is another program using it, or is this user not "
            "in group gpio?"
        ) from error

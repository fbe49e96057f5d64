"""The Pi's header, through lgpio."""

from contextlib import chdir, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from edge_runtime.domain.errors import ServiceError

with chdir(mkdtemp(prefix="edgeid-lgpio-")):  # lgpio makes a pipe wherever it is imported
    import lgpio
    from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin

# The chip's number differs with the board and with the kernel, but its label does not.
LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
DEVICES = Path("/dev")


class SteadyPin(LGPIOPin):  # type: ignore[misc]
    def output_with_state(self, state: bool) -> None:
        # gpiozero would claim it low and then set it, which pulses a relay that is active low.
        lgpio.gpio_claim_output(self.factory._handle, self._number, int(state))

    def close(self) -> None:
        """gpiozero would leave it floating. It stays at the level that it was given."""


def header_factory() -> Any:
    factory = LGPIOFactory(chip=_header_chip())
    factory.pin_class = SteadyPin
    return factory


def _header_chip() -> int:
    for number in sorted(int(path.name[8:]) for path in DEVICES.glob("gpiochip*")):
        with suppress(lgpio.error):
            handle = lgpio.gpiochip_open(number)
            *_, label = lgpio.gpio_get_chip_info(handle)
            lgpio.gpiochip_close(handle)
            if label in LABELS:
                return number
    raise ServiceError("No Raspberry Pi header was found, or this user is not in group gpio.")

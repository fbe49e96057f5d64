"""The real gpiozero, over a fake of the C library under it."""

import sys
from contextlib import closing
from unittest.mock import MagicMock

import pytest

from edge_runtime.domain.errors import ServiceError
from edge_runtime.hardware.pins import Pins

PI_5 = 0xC04170


@pytest.fixture
def lgpio(monkeypatch, tmp_path):
    lgpio = MagicMock(error=OSError, levels=[])
    labels = {0: "gpio-brcmstb", 4: "gpio-brcmstb", 15: "pinctrl-rp1"}
    lgpio.gpiochip_open = lambda number: number
    lgpio.gpio_get_chip_info = lambda handle: [0, 54, f"gpiochip{handle}", labels[handle]]
    lgpio.gpio_get_mode.return_value = 2
    lgpio.gpio_claim_input = lambda chip, pin, flags=0: lgpio.levels.append((chip, "floating"))
    lgpio.gpio_write = lgpio.gpio_claim_output = lambda chip, pin, level=0: lgpio.levels.append(
        (chip, int(level))
    )
    monkeypatch.setitem(sys.modules, "lgpio", lgpio)
    for module in ("gpiozero.pins.lgpio", "edge_runtime.hardware.header"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    for number in labels:
        (tmp_path / f"gpiochip{number}").touch()
    monkeypatch.setattr("gpiozero.pins.local.get_pi_revision", lambda: PI_5)
    header = __import__("edge_runtime.hardware.header", fromlist=["DEVICES"])
    monkeypatch.setattr(header, "DEVICES", tmp_path)
    return lgpio


@pytest.mark.parametrize(("active", "idle"), [("high", 0), ("low", 1)])
def test_a_relay_is_claimed_inactive_on_the_headers_chip_and_left_so(lgpio, active, idle):
    with closing(Pins(None)) as pins:
        relay = pins.output(17, active)
        relay.value = True
        relay.value = False
        relay.close()
    assert lgpio.levels == [(15, "floating"), (15, idle), (15, 1 - idle), (15, idle)]


def test_with_no_header_it_falls_back_on_nothing(lgpio, tmp_path):
    (tmp_path / "gpiochip15").unlink()
    with pytest.raises(ServiceError, match="No Raspberry Pi header"):
        Pins(None)

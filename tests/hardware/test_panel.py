"""Against libosdp's own control panel, over a pseudo-terminal."""

import os
import pty
import tty
from contextlib import closing, contextmanager, suppress

import osdp
import pytest

from door_site import hand, until
from edge_runtime.domain.settings import OsdpSettings
from edge_runtime.hardware.panel import Panel, wiegand

KEY = "00112233445566778899aabbccddeeff"
CARD = str(42 << 16 | 12345)


class Line(osdp.Channel):
    def __init__(self):
        self.ours, self.theirs = pty.openpty()
        tty.setraw(self.theirs)
        os.set_blocking(self.ours, False)
        self.port, self.is_cut = os.ttyname(self.theirs), False

    def read(self, max_bytes):
        with suppress(BlockingIOError):
            return os.read(self.ours, max_bytes)
        return b""

    def write(self, buf):
        return len(buf) if self.is_cut else os.write(self.ours, buf)

    def flush(self):
        pass

    def close(self):
        os.close(self.ours)
        os.close(self.theirs)


@pytest.fixture
def line():
    with closing(Line()) as line:
        yield line


@contextmanager
def control_panel(line, key=KEY, flags=(osdp.LibFlag.EnforceSecure,)):
    info = osdp.PDInfo(101, line, scbk=key and bytes.fromhex(key), flags=list(flags))
    panel = osdp.ControlPanel([info], log_level=osdp.LogLevel.Emergency)
    panel.start()
    try:
        yield panel
    finally:
        panel.teardown()


@pytest.fixture
def reader(line):
    lost = []
    with closing(Panel(OsdpSettings(line.port, 101, KEY, bits=26), lost.append)) as reader:
        reader.lost = lost
        yield reader


def test_wiegand_frames():
    assert f"{int.from_bytes(wiegand(CARD, 26)):032b}" == "10010101000110000001110011" + "0" * 6
    assert f"{int.from_bytes(wiegand('00010002', 34)):040b}"[:34] == f"0{10002:032b}1"
    assert wiegand(str(1 << 24), 26) is None


def test_a_palm_reaches_the_panel_as_its_owners_card(site, line):
    site.enrol("first", 1, card=CARD)
    site.enrol("suspended", 2, card="5", suspended=True)
    site.configure(osdp={"port": line.port, "address": 101, "key": KEY, "bits": 26})
    site.start()
    with control_panel(line) as panel:
        until(lambda: not site.status()["door"]["osdp_problem"])
        site.present(hand(2))
        site.present(hand(1))
        read = panel.get_event(101, 30)
        assert (read.data, read.bits) == (wiegand(CARD, 26), 26)


def test_a_read_is_never_delivered_late(line, reader):
    with control_panel(line) as panel:
        until(lambda: not reader.problem)
        line.is_cut = True
        until(lambda: line.read(1) == b"")
        panel.get_event(101, 0.3)  # for the last poll to be answered
        reader.send(CARD)
        assert "in time" in until(lambda: reader.lost)[0]
        line.is_cut = False

        def fresh_read():
            reader.send("7")
            return panel.get_event(101, 1)

        assert until(fresh_read).data == wiegand("7", 26)


@pytest.mark.parametrize("key", [None, "f" * 32])
def test_nothing_crosses_without_the_secure_channel(line, reader, key):
    with control_panel(line, key, flags=()) as panel:
        panel.sc_wait(101, 2)
        reader.send(CARD)
        assert "secure channel" in until(lambda: reader.lost)[0]
        assert panel.get_event(101, 0.5) is None


def test_a_missing_port_is_reported_and_holds_nothing_up(site):
    site.enrol("first", 1, card=CARD)
    site.configure(osdp={"port": str(site.folder / "none"), "address": 1, "key": KEY})
    site.start()
    site.present(hand(1))
    assert site.pulses() == 1
    assert "cannot be used" in until(lambda: site.events("fault"))[0][2]

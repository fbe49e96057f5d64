import time

from door_site import keystrokes
from edge_runtime.hardware.reader import Entry, entries


def test_cards_pins_and_what_is_stale_or_half_typed(tmp_path):
    now = time.time() + 60  # so that a slow machine makes none stale
    (tmp_path / "reader").write_bytes(
        keystrokes("777\n", 0.005, now - 70)
        + keystrokes("99", 0.3, now - 20)
        + keystrokes("1234\n", 0.3, now - 1)
        + keystrokes("\n0012345678\n", 0.008, now)
    )
    read = list(entries(str(tmp_path / "reader"), lambda: None))
    assert read == [Entry("1234", may_be_card=False), Entry("0012345678", may_be_card=True)]

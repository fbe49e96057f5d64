import time
from datetime import UTC, datetime

import pytest

from edge_runtime.domain.clock import Clock


@pytest.fixture
def clock(tmp_path):
    def put(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text))

    put("proc/sys/kernel/random/boot_id", "first")
    return Clock(tmp_path, tmp_path), put


def test_the_network_or_a_battery_clock_that_agrees(clock):
    clock, put = clock
    assert not clock.trusted_by()
    put("sys/class/rtc/rtc0/since_epoch", 95)  # a Pi 5 with no battery
    assert not clock.trusted_by()
    put("sys/class/rtc/rtc1/since_epoch", int(time.time()))
    assert clock.trusted_by() == "the battery clock"
    put("run/systemd/timesync/synchronized", "")
    assert clock.trusted_by() == "the network"


def test_an_operators_word_holds_until_a_jump_or_a_restart(clock, monkeypatch):
    clock, put = clock
    clock.vouch()
    assert "operator" in clock.trusted_by()
    with monkeypatch.context() as patch:
        patch.setattr(Clock, "now", lambda _: datetime(2099, 1, 1, tzinfo=UTC))
        assert not clock.trusted_by()
    put("proc/sys/kernel/random/boot_id", "second")
    assert not clock.trusted_by()

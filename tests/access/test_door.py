from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.access.door import Door, Inputs
from edge_runtime.domain.settings import DoorSettings

CHANGES = {
    "press": {"exit_pressed": True},
    "release": {"exit_pressed": False},
    "open": {"is_open": True},
    "close": {"is_open": False},
    "fire": {"fire": True},
    "no fire": {"fire": False},
    "tamper": {"tamper": True},
}


def play(steps, **at_start):
    """The door and its events, after these changes, grants and waits in seconds."""
    inputs, now, kinds = Inputs(**at_start), 0, []
    door = Door(DoorSettings(), inputs, now)
    for step in [0, *steps]:
        if step == "grant":
            kinds.append(door.release("palm", now).kind)
        inputs = replace(inputs, **CHANGES.get(step, {}))
        now += 0 if isinstance(step, str) else step
        kinds += [event.kind for event in door.step(inputs, now)]
    return door, ", ".join(kinds)


@pytest.mark.parametrize(
    ("steps", "events"),
    [
        (["grant", 4.9], "unlocked"),
        (["grant", 5], "unlocked, locked"),
        (["grant", "open", 1, "close"], "unlocked, opened, closed, locked"),
        (["grant", 5, 0.5, "open"], "unlocked, locked, opened"),
        (["grant", 5, 2, "open"], "unlocked, locked, forced"),
        (["grant", "open", 30, 30, "close"], "unlocked, opened, held open, locked, closed"),
        (["open", 60, "close", "open"], "forced, closed, forced"),
        (["press", 5, 100], "unlocked, locked"),
        (["press", "release", 4, "press", 4], "unlocked, unlocked"),
        (
            ["fire", "open", 100, "close", "no fire"],
            "fire, unlocked, opened, closed, fire ended, locked",
        ),
        (["tamper", 10], "tamper"),
    ],
)
def test_what_the_door_reports(steps, events):
    assert play(steps)[1] == events


def test_what_it_finds_at_the_start():
    assert play([10], exit_pressed=True)[1] == ""
    assert play([30], is_open=True)[1] == "held open"
    assert play([], tamper=True, fire=True)[1] == "fire, unlocked, tamper"


@given(st.lists(st.sampled_from([*CHANGES, "grant"]) | st.floats(0, 40)))
def test_it_is_unlocked_only_for_a_reason_and_not_for_long(steps):
    assert not play([*steps, "no fire", 5])[0].is_unlocked
    harmless = [step for step in steps if step not in ("grant", "press", "fire")]
    assert "unlocked" not in play(harmless)[1]

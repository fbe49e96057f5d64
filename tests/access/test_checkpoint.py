from contextlib import closing

import pytest

from edge_runtime.access.checkpoint import Checkpoint
from edge_runtime.access.rules import Refusal
from edge_runtime.domain.results import Result
from edge_runtime.domain.settings import AccessSettings
from edge_runtime.operations import people, rules
from edge_runtime.store.database import Database
from edge_runtime.store.directory import StoredDirectory
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules
from edge_runtime.store.templates import Templates

CAST = {  # has palms, card, PIN
    "palm": (True, None, None),
    "all": (True, "0000111", "1234"),
    "card": (False, "222", "5678"),
}


@pytest.fixture
def database(home):
    with closing(Database(home, create=True)) as database:
        rules.add_group(Rules(database), "staff", None, False)
        for name, (has_palms, card, pin) in CAST.items():
            person = people.add(
                People(database), name, people.Edit(groups=("staff",), card=card, pin=pin)
            )
            for side in ("left", "right") * has_palms:
                Templates(database, "palm", "").add_credential(person.id, side)
        yield database


@pytest.fixture
def door(database):
    """door(**settings)(*steps): the last step's decision. A number among them is a wait."""

    def build(**settings):
        checkpoint = Checkpoint(AccessSettings(**settings), lambda: Refusal.CLOCK)
        directory, clock = StoredDirectory(database), [0]

        def step(what):
            if not isinstance(what, str):
                clock[0] += what
                return checkpoint.expire(directory, clock[0])
            how, _, which = what.partition(" ")
            if how in ("swipe", "type"):
                return checkpoint.entry(directory, which, how == "swipe", clock[0])
            if how == "stranger":
                return checkpoint.shown(directory, "palm", Result(None, "no_match"), clock[0])
            person = People(database).one(which)
            [shown] = [one for one in person.credentials if how in (one.side, one.modality)]
            match = Result(None, "match", person_id=person.id, credential_id=shown.id)
            return checkpoint.shown(directory, shown.modality, match, clock[0])

        return lambda *steps: [step(what) for what in steps][-1]

    return build


def told(decision):
    return f"{decision.verdict}: {decision.reason}"


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["right palm"], "granted: palm"),
        (["swipe 000222"], "granted: card"),
        (["swipe 111"], "waiting: palm"),
        (["swipe 111", "type 1234"], "waiting: palm"),
        (["swipe 999"], "refused: unknown card"),
        (["type 222"], f"refused: {Refusal.NOBODY_NAMED}"),
        (["type 1234"], f"refused: {Refusal.NOBODY_NAMED}"),
        (["swipe 1234"], "refused: unknown card"),
        (["stranger"], "refused: not recognised"),
    ],
)
def test_with_one_factor(door, steps, expected):
    assert told(door()(*steps)) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["right all"], "waiting: PIN or card"),
        (["right all", "left all"], "waiting: PIN or card"),
        (["right all", "type 1234"], "granted: palm and PIN"),
        (["right all", "swipe 1234"], "granted: palm and PIN"),  # some keypads send all at once
        (["right all", "swipe 111"], "granted: palm and card"),
        (["swipe 111", "right all"], "granted: card and palm"),
        (["right all", "type 111"], "refused: wrong PIN"),
        (["right all", "type 5678"], "refused: wrong PIN"),
        (["right all", "swipe 222"], "waiting: PIN"),
        (["right all", "swipe 222", "type 1234"], "refused: wrong PIN"),
        (["right all", "type 1234", "type 1234"], f"refused: {Refusal.NOBODY_NAMED}"),
        (["right all", 16], f"refused: {Refusal.TOO_SLOW}"),
        (["right all", 16, "type 1234"], f"refused: {Refusal.NOBODY_NAMED}"),
        (["swipe 222", "swipe 222"], "waiting: PIN"),
        (["swipe 222", "type 5678"], "granted: card and PIN"),
        (["right palm"], f"refused: {Refusal.NO_SECOND_FACTOR}"),
    ],
)
def test_with_two(door, steps, expected):
    assert told(door(second_factor=True)(*steps)) == expected


def test_who_may_use_a_card_alone(door):
    assert told(door(cards_alone="everyone")("swipe 111")) == "granted: card"
    assert door(cards_alone="nobody")("swipe 222").reason is Refusal.CARD_ALONE


def test_a_group_can_ask_for_the_second_factor(door, database):
    rules.edit_group(Rules(database), "staff", None, True)
    assert door()("right all").verdict == "waiting"


def test_a_suspension_holds_between_the_factors(door, database):
    show = door(second_factor=True)
    show("right all")
    people.edit(People(database), "all", people.Edit(suspended=True))
    assert show("type 1234").reason is Refusal.SUSPENDED


def test_failures_pause_palms_but_not_cards_and_cannot_prolong_the_pause(door):
    show = door()
    assert show(*["stranger"] * 5).starts_pause
    assert show("right palm").reason is Refusal.PAUSED
    assert show("swipe 222").verdict == "granted"
    assert show(9, *["swipe 999"] * 20, 1, "right palm").verdict == "granted"


def test_a_few_failures_in_a_busy_queue_pause_nobody(door):
    assert door()(*["stranger", "stranger", "right palm"] * 20).verdict == "granted"
    assert door()(*["stranger", 20] * 20, "right palm").verdict == "granted"


def test_a_pin_cannot_be_guessed(door):
    show = door(second_factor=True)
    guesses = ["swipe 222", "type 0000"] * 3
    assert show(*guesses, "swipe 222", "type 5678").reason is Refusal.PIN_BLOCKED
    assert show(300, "swipe 222", "type 5678").verdict == "granted"


def test_the_duress_palm_opens_and_raises_the_alarm_whatever_the_answer(door, database):
    people.edit(People(database), "palm", people.Edit(duress="left"))
    usual, forced = door()("right palm"), door()("left palm")
    assert (told(usual), usual.is_duress) == ("granted: palm", False)
    assert (told(forced), forced.is_duress) == ("granted: palm", True)
    assert door()(*["stranger"] * 5, "left palm").is_duress


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["face all"], "waiting: PIN or card or palm"),
        (["face all", "face all"], "waiting: PIN or card or palm"),
        (["face all", "type 1234"], "granted: face and PIN"),
        (["face all", "right all"], "granted: face and palm"),
        (["swipe 111", "face all"], "granted: card and face"),
        (["face card", "swipe 111"], "waiting: face or palm"),
        (["face card", "type 1234"], "refused: wrong PIN"),
        (["face nothing else"], f"refused: {Refusal.NO_SECOND_FACTOR}"),
    ],
)
def test_a_face_opens_only_with_something_more_of_the_same_person(door, database, steps, expected):
    people.add(People(database), "nothing else", people.Edit(groups=("staff",)))
    for name in ("all", "card", "nothing else"):
        Templates(database, "face", "").add_credential(People(database).one(name).id, None)
    assert told(door()(*steps)) == expected
    assert told(door(face_alone=True)("face nothing else")) == "granted: face"

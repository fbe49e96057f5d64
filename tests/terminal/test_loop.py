import functools
import itertools

import pytest

from edge_runtime import Hint
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import EnrolmentError
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import camera
from edge_runtime.terminal.live import one_presentation
from edge_runtime.terminal.loop import Loop

NOBODY = [camera.empty_frame(seed) for seed in range(8)]


@functools.cache
def hand(person):
    return list(camera.visit(camera.hand_of(person), person, 6))


def stream(images):
    return (Frame(image, str(number), number / 30) for number, image in enumerate(images))


@pytest.fixture
def answers(recognizer):
    def run(*parts):
        results = Loop(recognizer.registry()).run(stream(itertools.chain(*parts)))
        return [result.person or result.hint or result.outcome for result in results]

    return run


def test_one_decision_for_each_presentation(answers):
    assert answers(NOBODY, hand(1) * 15, NOBODY, hand(7) * 15, NOBODY, hand(1)) == [
        "first",
        "no_match",
        "first",
    ]


def test_nothing_carries_over_when_hands_change_without_a_gap(answers):
    assert answers(hand(1), hand(7), hand(2), hand(1)) == ["first", "no_match", "second", "first"]


def test_someone_who_returns_after_a_stranger_is_answered_again(answers):
    assert answers(hand(1), hand(7), hand(1)) == ["first", "no_match", "first"]


def test_a_dropped_frame_does_not_split_a_presentation(answers):
    assert answers(hand(1), NOBODY[:2], hand(1)) == ["first"]


def test_a_hand_that_is_never_usable_gets_one_hint(answers):
    dark = [image // 10 for image in hand(1)]
    assert answers(dark, NOBODY) == [Hint.TOO_DARK]
    assert answers(dark * 20) == [Hint.TOO_DARK]
    assert answers(dark, hand(1)) == ["first"]


def test_a_stranger_who_stays_is_answered_without_leaving(recognizer):
    endless = stream(itertools.cycle(hand(7)))
    assert next(Loop(recognizer.registry()).run(endless)).outcome == "no_match"


def test_an_empty_scene_is_seldom_searched(answers, monkeypatch):
    searched, capture = [], Pipeline.capture
    monkeypatch.setattr(Pipeline, "capture", lambda *given: searched.append(1) or capture(*given))
    assert answers(NOBODY * 15) == []
    assert len(searched) <= 9


def test_live_enrolment_stops_before_the_next_person(pipeline):
    frames = one_presentation(pipeline, stream([*NOBODY, *hand(1), *NOBODY, *hand(2)]))
    assert [int(frame.source) for frame in frames] == list(range(8, 14))


def test_live_enrolment_gives_up(pipeline):
    with pytest.raises(EnrolmentError, match="no hand"):
        list(one_presentation(pipeline, stream(itertools.cycle(NOBODY))))

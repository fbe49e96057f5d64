from concurrent.futures import ThreadPoolExecutor

import pytest

from edge_runtime import Hint, Recognizer
from edge_runtime.capture.sources import Frame
from edge_runtime.domain.errors import EnrolmentError, PersonError
from edge_runtime.operations.enrol import vetted
from edge_runtime.operations.gathering import gather
from edge_runtime.simulation import camera


def palms(person):
    return [(credential.side, credential.samples) for credential in person.credentials]


def test_images_are_sorted_into_left_and_right(recognizer, photo):
    images = [photo(3, 1), photo(3, 1, is_right=False), camera.empty_frame(0), photo(3, 2)]
    enrolment = recognizer.enroll("third", images)
    assert palms(enrolment.person) == [("left", 1), ("right", 2)]
    assert enrolment.retries == (("image 3", Hint.NO_HAND),)
    assert recognizer.identify(photo(3, is_right=False)).person == "third"


def test_a_video_s_best_frames_are_kept(recognizer):
    images = camera.visit(camera.hand_of(3), 0, 12)
    frames = [Frame(image, "video", at / 30) for at, image in enumerate(images)]
    assert palms(recognizer.enroll("third", frames).person) == [("right", 5)]


def test_two_people_s_hands_are_refused(recognizer, photo):
    with pytest.raises(EnrolmentError, match="image 1 and image 3 show two different right palms"):
        recognizer.enroll("third", [photo(3, 1), photo(3, 2), photo(4, 1)])
    assert len(recognizer.people()) == 2


@pytest.mark.parametrize("options", [{}, {"add": True}, {"replace": True}])
def test_someone_else_s_palm_is_refused(recognizer, photo, options):
    with pytest.raises(EnrolmentError, match="already enrolled as first"):
        recognizer.enroll("second" if options else "third", photo(1), **options)
    assert [palms(person) for person in recognizer.people()] == [[("right", 3)]] * 2


def test_two_at_once_cannot_both_claim_a_palm(home, photo):
    def claim(shot):
        with Recognizer.open(home) as recognizer:
            return recognizer.enroll(f"claimant {shot}", photo(1, shot))

    with ThreadPoolExecutor() as pool:
        errors = [
            attempt.exception() for attempt in [pool.submit(claim, shot) for shot in range(4)]
        ]
    assert sorted(type(error).__name__ for error in errors) == ["EnrolmentError"] * 3 + ["NoneType"]


def test_a_refusal_creates_no_store(home):
    with Recognizer.open(home) as recognizer, pytest.raises(EnrolmentError, match="no hand"):
        recognizer.enroll("nobody", camera.empty_frame(0))
    assert not home.exists()


def test_adding_is_explicit(recognizer, photo):
    left = photo(1, is_right=False)
    with pytest.raises(EnrolmentError, match="--add"):
        recognizer.enroll("FIRST", left)
    person = recognizer.enroll("first", [left, photo(1)], add=True).person
    assert palms(person) == [("left", 1), ("right", 4)]
    with pytest.raises(PersonError, match="Nobody"):
        recognizer.enroll("frist", photo(3), add=True)


def test_replacing_is_explicit_and_leaves_the_other_palm(recognizer, photo):
    recognizer.enroll("first", photo(1, is_right=False), add=True)
    with pytest.raises(EnrolmentError, match="--replace"):
        recognizer.enroll("first", photo(3, 1), add=True)
    person = recognizer.enroll("first", photo(3, 1), replace=True).person
    assert palms(person) == [("left", 1), ("right", 1)]
    assert recognizer.identify(photo(3)).person == "first"
    assert recognizer.identify(photo(1)).outcome == "no_match"


def test_a_shared_name_is_refused_with_the_ids(recognizer, photo):
    original = recognizer.people()[0]
    namesake = recognizer.enroll("First", photo(3, 1), namesake=True).person
    with pytest.raises(PersonError, match=f"{original.id}.*{namesake.id}"):
        recognizer.remove("first")
    assert recognizer.verify(namesake.id[:8], photo(3))
    assert not recognizer.verify(original.id, photo(3))


def test_crops_of_two_palms_are_enrolled_one_at_a_time(home):
    crops = [camera.close_up(camera.hand_of(person), 0) for person in range(3)]
    with Recognizer.open(home, cropped=True) as recognizer:
        with pytest.raises(EnrolmentError, match="does not show whether"):
            recognizer.enroll("first", crops[:2])
        recognizer.enroll("first", crops[0])
        assert palms(recognizer.enroll("first", crops[1], add=True).person) == [(None, 1)] * 2
        with pytest.raises(EnrolmentError, match="already has 2"):
            recognizer.enroll("first", crops[2], add=True)
        with pytest.raises(EnrolmentError, match="unclear"):
            recognizer.enroll("first", crops[2], replace=True)


@pytest.mark.parametrize(
    ("typed", "asked"),
    [("Straße", "STRASSE"), ("e\u0301  1", "É 1"), ("掌", "掌"), ("'; --%", "'; --%")],
)
def test_names_in_any_script_or_case(recognizer, photo, typed, asked):
    recognizer.enroll(typed, photo(3, 1))
    assert recognizer.verify(asked, photo(3))


@pytest.mark.parametrize("name", ["", "  ", "a\x1b[2J", "x" * 201])
def test_unprintable_names_are_refused(recognizer, photo, name):
    with pytest.raises(PersonError):
        recognizer.enroll(name, photo(3))


def test_whoever_enrols_after_a_vetting_is_still_checked(recognizer, photo):
    early = vetted(recognizer.registry(), gather(recognizer.pipeline, [photo(3, 1)]))
    assert early.vetting.templates == 6
    recognizer.enroll("third", photo(3, 2))
    with pytest.raises(EnrolmentError, match="already enrolled as third"):
        recognizer.enroll("fourth", early)

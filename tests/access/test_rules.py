from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.access.rules import Group, Refusal, admitting_groups
from edge_runtime.access.schedule import Period, Schedule
from edge_runtime.domain.errors import RuleError
from edge_runtime.domain.people import Person

BERLIN = ZoneInfo("Europe/Berlin")
PERSON = Person("id", "name", "", ())
ALWAYS = Group("always")


def schedule(*periods, on_holidays=False):
    return Schedule("schedule", tuple(map(Period.parse, periods)), on_holidays)


NIGHTS = Group("nights", schedule("Mon-Fri 22:00-06:00"))


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN)


@pytest.mark.parametrize(
    "text",
    ["Mon-Fri 6:00-14:00", "weekdays 06.00 \u2013 14.00", "MONDAY,tue, Wed-friday 06:00-14:00"],
)
def test_periods_as_people_type_them(text):
    assert Period.parse(text) == Period(frozenset(range(5)), 360, 840)


@given(st.frozensets(st.integers(0, 6), min_size=1), st.integers(0, 1439), st.integers(1, 1439))
def test_a_period_survives_being_written(days, start, length):
    period = Period(days, start, (start + length) % 1440)
    assert Period.parse(str(period)) == period


@pytest.mark.parametrize(
    "text",
    [
        "",
        "06:00-14:00",
        "Mon 6-14",
        "Mon 25:00-26:00",
        "Mon 08:60-09:00",
        "T 08:00-09:00",
        "Mon 08:00-08:00",
        "Mon- 08:00-09:00",
    ],
)
def test_what_is_no_period_is_refused(text):
    with pytest.raises(RuleError):
        Period.parse(text)


@pytest.mark.parametrize(
    ("moment", "is_admitted"),
    [
        ("2027-01-04 05:00", False),  # Monday morning belongs to Sunday night
        ("2027-01-04 21:59", False),
        ("2027-01-04 22:00", True),
        ("2027-01-09 05:59", True),  # Saturday morning belongs to Friday night
        ("2027-01-09 06:00", False),
        ("2027-01-09 22:30", False),
    ],
)
def test_a_night_shift_belongs_to_the_day_when_it_starts(moment, is_admitted):
    expected = [NIGHTS] if is_admitted else Refusal.OUT_OF_HOURS
    assert admitting_groups(PERSON, [NIGHTS], at(moment), ()) == expected


@pytest.mark.parametrize(
    ("saturday", "hours"), [("2027-03-27", 7), ("2027-06-05", 8), ("2027-10-30", 9)]
)
def test_a_shift_follows_the_wall_clock_through_a_change_of_time(saturday, hours):
    noon = at(f"{saturday} 12:00").astimezone(UTC)
    minutes = ((noon + timedelta(minutes=minute)).astimezone(BERLIN) for minute in range(1440))
    assert sum(schedule("Sat 22:00-06:00").admits(minute, ()) for minute in minutes) == 60 * hours


def test_a_holiday_stops_the_shifts_that_start_on_it():
    holidays = {date(2027, 1, 6)}
    assert admitting_groups(PERSON, [NIGHTS], at("2027-01-06 03:00"), holidays) == [NIGHTS]
    assert admitting_groups(PERSON, [NIGHTS], at("2027-01-07 03:00"), holidays) is Refusal.HOLIDAY
    guards = Group("guards", schedule("daily 00:00-24:00", on_holidays=True))
    groups = [NIGHTS, ALWAYS, guards]
    assert admitting_groups(PERSON, groups, at("2027-01-06 23:00"), holidays) == [ALWAYS, guards]


@pytest.mark.parametrize(
    ("changes", "groups", "now", "expected"),
    [
        ({}, [], at("2027-01-05 12:00"), Refusal.NO_GROUP),
        ({"suspended": True}, [ALWAYS], at("2027-01-05 12:00"), Refusal.SUSPENDED),
        ({"valid_from": "2027-01-05"}, [ALWAYS], at("2027-01-04 23:59"), Refusal.NOT_YET_VALID),
        ({"valid_from": "2027-01-05"}, [ALWAYS], at("2027-01-05 00:00"), [ALWAYS]),
        ({"valid_until": "2027-01-05"}, [ALWAYS], at("2027-01-05 23:59"), [ALWAYS]),
        ({"valid_until": "2027-01-05"}, [ALWAYS], at("2027-01-06 00:00"), Refusal.EXPIRED),
        ({}, [NIGHTS, ALWAYS], Refusal.CLOCK, [ALWAYS]),
        ({}, [NIGHTS], Refusal.CLOCK, Refusal.CLOCK),
        ({"valid_until": "2099-01-01"}, [ALWAYS], Refusal.CLOCK, Refusal.CLOCK),
        ({"suspended": True}, [ALWAYS], Refusal.CLOCK, Refusal.SUSPENDED),
    ],
)
def test_who_may_pass(changes, groups, now, expected):
    assert admitting_groups(replace(PERSON, **changes), groups, now, ()) == expected


periods = st.builds(
    lambda days, start, length: Period(days, start, (start + length) % 1440),
    *(st.frozensets(st.integers(0, 6), min_size=1), st.integers(0, 1439), st.integers(1, 1439)),
)


@given(st.lists(periods, min_size=1, max_size=3), st.sets(st.integers(0, 13)), st.booleans())
def test_a_schedule_is_the_union_of_its_shifts(shifts, days_off, on_holidays):
    monday = datetime(2027, 1, 4)
    minutes = {
        1440 * day + shift.start + minute
        for shift in shifts
        for day in range(-1, 14)
        if day % 7 in shift.days and (on_holidays or day not in days_off)
        for minute in range((shift.end - shift.start) % 1440)
    }
    schedule = Schedule("any", tuple(shifts), on_holidays)
    holidays = {(monday + timedelta(day)).date() for day in days_off}
    edges = {
        minute for minute in range(14 * 1440) if (minute in minutes) != (minute + 1 in minutes)
    }
    for minute in {*range(0, 14 * 1440, 97), *edges, *(edge + 1 for edge in edges)} - {14 * 1440}:
        assert schedule.admits(monday + timedelta(minutes=minute), holidays) == (minute in minutes)

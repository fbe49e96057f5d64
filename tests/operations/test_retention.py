from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from edge_runtime.domain.clock import stamp
from edge_runtime.domain.events import Event
from edge_runtime.domain.settings import RetentionSettings
from edge_runtime.operations.people import Edit, edit
from edge_runtime.operations.retention import purge
from edge_runtime.store import events

LIMITS = RetentionSettings(event_days=90, expired_days=30, unseen_days=365)
TODAY = datetime.now(UTC)


@pytest.fixture
def people(recognizer):
    return recognizer.registry().people


def after(people, days, *, limits=LIMITS, trusted_by="the network"):
    clock = SimpleNamespace(now=lambda: TODAY + timedelta(days), trusted_by=lambda: trusted_by)
    purge(people, limits, clock)
    return [person.name for person in people.all()]


def test_people_go_once_expired_or_unseen(people):
    edit(people, "first", Edit(valid_until=TODAY.date()))
    assert after(people, 30) == ["first", "second"]
    assert after(people, 32) == ["second"]
    people.seen(people.one("second").id)
    assert after(people, 300) == after(people, 600) == ["second"]
    assert after(people, 666) == []


def test_nothing_goes_by_default_or_under_a_doubtful_clock(people):
    edit(people, "first", Edit(valid_until=TODAY.date()))
    after(people, 0)
    logged = list(events.read(people.database, events.Filter()))
    assert after(people, 9999, trusted_by=None) == ["first", "second"]
    assert after(people, 9999, limits=RetentionSettings()) == ["first", "second"]
    assert list(events.read(people.database, events.Filter())) == logged


def test_old_events_go_but_not_those_written_under_a_slow_clock(people):
    for reason, days in (("old", 1), ("recent", 50), ("slow clock", -9000)):
        events.record(people.database, Event("fault", reason, time=stamp(TODAY + timedelta(days))))
    after(people, 100)
    assert [row.reason for row in events.read(people.database, events.Filter())] == [
        "recent",
        "slow clock",
    ]
    events.keep_last(people.database, 1)
    assert [row.reason for row in events.read(people.database, events.Filter())] == ["slow clock"]

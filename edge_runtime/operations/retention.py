"""Keep events and people for as long as the settings allow."""

from collections.abc import Iterable
from datetime import timedelta

from edge_runtime.domain.clock import Clock, stamp
from edge_runtime.domain.events import SIGHTINGS, Event
from edge_runtime.domain.settings import RetentionSettings
from edge_runtime.operations.people import erase, finish_forgetting
from edge_runtime.store import events
from edge_runtime.store.people import People
from edge_runtime.store.site import Site


def keep(
    people: People, news: Iterable[Event], limits: RetentionSettings, terminal: str | None = None
) -> None:
    """Log what a door saw, and note whom. The oldest events make room."""
    with people.database.transaction():
        for event in news:
            events.record(people.database, event, terminal)
            if event.kind in SIGHTINGS and event.person_id:
                people.seen(event.person_id)
        events.keep_last(people.database, limits.most_events)


def purge(people: People, limits: RetentionSettings, clock: Clock) -> None:
    finish_forgetting(people.database)
    if not clock.trusted_by():
        return
    now = clock.now()
    people.date_unseen(stamp(now))
    if limits.event_days:
        events.keep_since(people.database, stamp(now - timedelta(limits.event_days)))
    if Site(people.database).is_follower():  # its people are the primary's to erase
        return
    if limits.expired_days:
        # A day's grace, since the dates are local and this is UTC.
        last_day = (now - timedelta(limits.expired_days + 1)).date().isoformat()
        if expired := people.expired_before(last_day):
            erase(people, expired, f"not valid for {limits.expired_days} days")
    if limits.unseen_days:
        since = stamp(now - timedelta(limits.unseen_days))
        if unseen := people.unseen_since(since):
            erase(people, unseen, f"not seen for {limits.unseen_days} days")

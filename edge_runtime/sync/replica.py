"""Bring a store up to a head: removals and rules at once, then each record as it is fetched."""

import time
from itertools import islice

from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.modality import Encoder, Sample, Template
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities import load_modality
from edge_runtime.operations.people import strike_off
from edge_runtime.store.active import Active, read_active, write_active
from edge_runtime.store.database import Database
from edge_runtime.store.mirror import Mirror, PersonRecord
from edge_runtime.store.packing import unpack
from edge_runtime.store.people import People
from edge_runtime.store.templates import Templates
from edge_runtime.sync.envelopes import digest_of
from edge_runtime.sync.link import Link
from edge_runtime.sync.messages import MOST_WANTED, PEOPLE, Head

WINDOW = 16  # records on their way: a removal never waits behind more than these
OVERDUE = 2.0  # seconds, after which the broker is taken not to have a record


class Replica:
    def __init__(self, database: Database, link: Link) -> None:
        self._database, self._mirror, self._link = database, Mirror(database), link
        self._catalogue = Catalogue(database.path.parent)
        self._encoders: dict[Active, Encoder] = {}
        self.wanted: dict[str, bytes] = {}  # the digest of each record that is still to come
        self._asked: dict[str, float] = {}
        self._arrived: dict[str, PersonRecord] = {}

    def aim(self, head: Head, *, drops_unlisted: bool) -> None:
        """In a transaction."""
        present, held = self._mirror.present(), self._mirror.digests()
        leaving = present - head.people.keys() if drops_unlisted else present & head.removed
        strike_off(People(self._database), leaving)
        self._mirror.put_rules(head.rules)
        differing = [who for who, digest in head.people.items() if held.get(who) != digest]
        differing.sort(key=lambda who: who not in present)  # a change may be a suspension
        before, self.wanted = self.wanted, {who: head.people[who] for who in differing}
        self._forget([who for who in self._asked if self.wanted.get(who) != before.get(who)])

    def reconnected(self) -> None:
        self._forget(list(self._asked))

    def offer(self, record: PersonRecord) -> None:
        """An earlier record of the person is signed too, but has another digest."""
        if record.id in self._asked and self.wanted[record.id] == digest_of(record):
            self._arrived[record.id] = record

    def overdue(self) -> list[str]:
        now = time.monotonic()
        return [who for who, since in self._asked.items() if now - since > OVERDUE]

    def tick(self) -> None:
        if self._arrived:
            with self._database.transaction():
                for record in self._arrived.values():
                    self._store(record)
            for who in self._arrived:
                del self.wanted[who]
            self._forget(list(self._arrived))
        room = min(WINDOW + len(self.overdue()), MOST_WANTED) - len(self._asked)
        asking = list(islice((who for who in self.wanted if who not in self._asked), max(0, room)))
        self._asked |= dict.fromkeys(asking, time.monotonic())
        self._link.subscribe(*(PEOPLE + who for who in asking))

    def _forget(self, people: list[str]) -> None:
        self._link.unsubscribe(*(PEOPLE + who for who in people))
        for who in people:
            del self._asked[who]
            self._arrived.pop(who, None)

    def _store(self, record: PersonRecord) -> None:
        for modality, sample_id, content in self._mirror.put(record):
            if active := self._active(modality):
                template = self._encoders[active].encode(Sample(unpack(content)))
                if isinstance(template, Template):
                    Templates(self._database, modality, active.fingerprint).attach(
                        sample_id, template
                    )
        revision = People(self._database).changed(record.id)
        self._mirror.note(record.id, self.wanted[record.id], revision)

    def _active(self, modality: str) -> Active | None:
        """With no model for them, samples wait for `edgeid models use`."""
        active = read_active(self._database, modality)
        if not active and (shipped := Bundle.shipped(modality)):
            write_active(self._database, active := self._catalogue.install(shipped))
        if active and active not in self._encoders:
            self._encoders[active] = load_modality(self._catalogue.bundle_of(active))
        return active

"""A store, as the checkpoint consults it."""

from datetime import date

from edge_runtime.access.rules import Group
from edge_runtime.domain.people import Person
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules
from edge_runtime.store.site import Site


class StoredDirectory:
    def __init__(self, database: Database) -> None:
        self.database, self._people, self._rules = database, People(database), Rules(database)

    def person(self, person_id: str) -> Person | None:
        return self._people.get(person_id)

    def holder_of(self, card: str) -> Person | None:
        return self._people.holder_of(card)

    def pin_of(self, person_id: str) -> bytes | None:
        return self._people.pin_of(person_id)

    def groups_of(self, person_id: str) -> list[Group]:
        return self._rules.groups_of(person_id)

    def holidays(self) -> dict[date, str]:
        return self._rules.holidays()

    def is_locked_down(self) -> bool:
        return self._rules.is_locked_down()

    def is_outdated(self) -> bool:
        """It may hold people whom the site has since removed."""
        return Site(self.database).progress().is_restored

    def door(self) -> str | None:
        membership = Site(self.database).membership()
        return membership.name if membership else None

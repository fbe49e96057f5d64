"""Rename and erase people."""

from collections.abc import Iterable

from edge_runtime.domain.errors import PersonError
from edge_runtime.domain.people import Person
from edge_runtime.store.people import People


def rename(people: People, name_or_id: str, name: str, *, namesake: bool = False) -> Person:
    with people.database.transaction():
        person = people.one(name_or_id)
        if not namesake and any(other.id != person.id for other in people.named(name)):
            raise PersonError(
                f"Someone else is already called {name}. Use --namesake to allow that."
            )
        people.rename(person.id, name)
        people.announce(person.id, "renamed")
        return people.one(person.id)


def erase(people: People, names_or_ids: Iterable[str]) -> list[Person]:
    """Remove all of these people or none, beyond recovery from the store's files."""
    with people.database.erasure():
        leaving = list(dict.fromkeys(people.one(name) for name in names_or_ids))
        for person in leaving:
            people.remove(person.id)
            people.announce(person.id, "removed")
    return leaving

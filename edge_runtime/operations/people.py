"""Add, edit and erase people."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, replace
from datetime import date
from importlib import import_module

import msgspec
from msgspec import UNSET, UnsetType

from edge_runtime.access.secrets import card_key, hash_pin, tidy_card
from edge_runtime.domain.errors import EdgeIdError, PersonError, StoreError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import Person, tidy_name
from edge_runtime.store import events
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules

LONGEST_NOTE = 500
FITTED_BUNDLES = "models/*/fit.npz"
FORGETTING = "edge_runtime.operations.forgetting"  # loaded only if needed, as it brings in OpenCV


@dataclass(frozen=True)
class Edit:
    """What is left unset stays as it is, and None clears."""

    name: str | UnsetType = UNSET
    groups: tuple[str, ...] | UnsetType = UNSET
    valid_from: date | UnsetType | None = UNSET
    valid_until: date | UnsetType | None = UNSET
    suspended: bool | UnsetType = UNSET
    card: str | UnsetType | None = UNSET
    pin: str | UnsetType | None = UNSET
    duress: str | UnsetType | None = UNSET  # a side, or the start of a credential's ID
    consent: str | UnsetType = UNSET


def add(people: People, name: str, wishes: Edit, *, namesake: bool = False) -> Person:
    """Someone with no palm: yet, or at all."""
    with people.database.transaction():
        _check_name(people, name, None, namesake)
        return edit(people, people.add(name), wishes, occasion=Kind.ADDED)


def edit(
    people: People,
    name_or_id: str,
    wishes: Edit,
    *,
    namesake: bool = False,
    occasion: Kind | None = None,
) -> Person:
    """If it is part of a larger change, it is logged as that `occasion`."""
    with people.database.transaction():
        before = people.one(name_or_id)
        after = _edited(people, before, wishes, namesake)
        people.update(after)
        changed = [told for told in differences(before, after) if told != "name"]
        if wishes.pin is not UNSET:
            people.set_pin(before.id, None if wishes.pin is None else hash_pin(wishes.pin))
            changed.append("PIN")
        if after.name != before.name:
            people.announce(before.id, Kind.RENAMED)
        if changed or occasion:
            people.announce(before.id, occasion or Kind.EDITED, "; ".join(changed) or None)
        return people.one(before.id)


def erase(people: People, names_or_ids: Iterable[str], reason: str | None = None) -> list[Person]:
    """Remove all of these people or none, beyond recovery from the store's files."""
    database = people.database
    with database.erasure():
        leaving = list(dict.fromkeys(people.one(name) for name in names_or_ids))
        strike_off(people, [person.id for person in leaving])
        for person in leaving:
            people.announce(person.id, Kind.REMOVED, reason)
    finish_forgetting(database)
    return leaving


def strike_off(people: People, ids: Collection[str]) -> None:
    """In a transaction, and with no word in the log. The files are yet to be scrubbed."""
    database = people.database
    if ids and any(database.path.parent.glob(FITTED_BUNDLES)):
        import_module(FORGETTING).note_traces(database, list(filter(None, map(people.get, ids))))
    for person_id in ids:
        people.remove(person_id)
        people.changed(person_id)
    if ids:
        database.scrub_later()


def finish_forgetting(database: Database) -> None:
    if database.execute("SELECT 1 FROM unforgotten"):
        try:
            import_module(FORGETTING).forget(database)
        except EdgeIdError as error:
            raise StoreError(
                f"They are removed, but a model that was fitted to them remains for now. {error}"
            ) from error


def dossier(people: People, name_or_id: str) -> dict[str, object]:
    """All that is held about one person. Samples and templates are only counted."""
    person = people.one(name_or_id)
    events.log(people.database, Kind.EXPORTED, "all that is held about them", person.id)
    history = events.read(people.database, events.Filter(person_id=person.id))
    return asdict(person) | {"events": [row._asdict() for row in history]}


def _edited(people: People, person: Person, wishes: Edit, namesake: bool) -> Person:
    plain = ("valid_from", "valid_until", "suspended", "consent")
    given = {name: getattr(wishes, name) for name in plain if getattr(wishes, name) is not UNSET}
    person = replace(person, **msgspec.to_builtins(given))
    if person.valid_from and person.valid_until and person.valid_from > person.valid_until:
        raise PersonError(f"{person.valid_until} is before {person.valid_from}: no day is valid.")
    if len(person.consent or "") > LONGEST_NOTE:
        raise PersonError(f"The note on consent can have {LONGEST_NOTE} characters.")
    if wishes.name is not UNSET and tidy_name(wishes.name) != person.name:
        _check_name(people, wishes.name, person.id, namesake)
        person = replace(person, name=tidy_name(wishes.name))
    if wishes.groups is not UNSET:
        groups = {Rules(people.database).group(name).name for name in wishes.groups}
        person = replace(person, groups=tuple(sorted(groups)))
    if wishes.card is not UNSET:
        person = _with_card(people, person, wishes.card)
    if wishes.duress is not UNSET:
        person = _with_duress(person, wishes.duress)
    return person


def _check_name(people: People, name: str, person_id: str | None, namesake: bool) -> None:
    if not namesake and any(other.id != person_id for other in people.named(name)):
        raise PersonError(f"Someone else is already called {name}. Use --namesake to allow that.")


def _with_card(people: People, person: Person, number: str | None) -> Person:
    if number is None:
        return replace(person, card=None)
    card = tidy_card(number)
    if (holder := people.holder_of(card)) and holder.id != person.id:
        raise PersonError(f"Card {card} belongs to {holder.name}.")
    is_shortened = person.card and card_key(card) == card_key(person.card) and card in person.card
    return person if is_shortened else replace(person, card=card)


def _with_duress(person: Person, which: str | None) -> Person:
    pairs = person.pairs if which else []
    chosen = [one for one in pairs if one.side == which or one.id.startswith(which or "")]
    if which is not None and len(chosen) != 1:
        raise PersonError(
            f"{person.name} needs two palms enrolled, and {which!r} must be the side or the ID of "
            "one of them. See: edgeid people show"
        )
    credentials = tuple(replace(one, duress=one in chosen) for one in person.credentials)
    return replace(person, credentials=credentials)


def differences(before: Person, after: Person) -> list[str]:
    """As the log puts them. It outlives the person, so it gets no card number and no free text."""
    told = {
        "name": "name",
        "groups": f"groups: {', '.join(after.groups) or 'none'}",
        "valid_from": f"valid from: {after.valid_from or 'any day'}",
        "valid_until": f"valid until: {after.valid_until or 'any day'}",
        "suspended": "suspended" if after.suspended else "resumed",
        "card": "card",
        "has_pin": "PIN",
        "credentials": "duress",
        "consent": "consent",
    }
    return [told[field] for field in told if getattr(before, field) != getattr(after, field)]

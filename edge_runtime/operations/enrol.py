"""Enrol a person, or add to one: checked against everyone else, and all or nothing."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from edge_runtime.domain.errors import EnrolmentError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import Credential, Person
from edge_runtime.domain.results import Hint
from edge_runtime.operations.gathering import Gathered, Subject, Vetting
from edge_runtime.operations.people import Edit, edit
from edge_runtime.registry import Registry

MOST_ENROLMENTS = 3  # full ones, of one palm: each sample is another chance for strangers
ATTESTED = "attested by the operator at enrolment"


class Mode(Enum):
    NEW = auto()  # the name must be unused
    NAMESAKE = auto()  # a new person, though the name is in use
    ADD = auto()  # another palm, or more samples of an enrolled one
    REPLACE = auto()  # in place of the enrolled palm of that side


@dataclass(frozen=True)
class Terms:
    groups: tuple[str, ...] = ()  # to join
    consent: str | None = None  # how it was given


@dataclass(frozen=True)
class Enrolment:
    person: Person
    retries: tuple[tuple[str, Hint], ...]  # images that were left out, and why
    errors: tuple[str, ...]  # files that could not be read


def enrol(registry: Registry, name: str, gathered: Gathered, mode: Mode, terms: Terms) -> Person:
    database, subjects, vetting = registry.database, gathered.subjects, gathered.vetting
    with database.erasure() if mode is Mode.REPLACE else database.transaction():
        registry.follow()
        if registry.templates.fingerprint != gathered.fingerprint:
            subjects, vetting = [_described_again(registry, one) for one in subjects], Vetting()
        registry.claim()
        person = _existing_person(registry, name, mode)
        _check_unclaimed(registry, subjects, person, vetting)
        person_id = person.id if person else registry.people.add(name)
        for subject in subjects:
            credential_id = _credential_for(registry, registry.people.one(person_id), subject, mode)
            for capture in subject.captures:
                registry.templates.add(credential_id, capture)
        person = registry.people.one(person_id)
        consent = terms.consent or person.consent or ATTESTED
        wishes = Edit(groups=(*person.groups, *terms.groups), consent=consent)
        return edit(registry.people, person_id, wishes, occasion=Kind.ENROLLED)


def vetted(registry: Registry, gathered: Gathered) -> Gathered:
    """Search the store ahead of the enrolment, which then has only the newcomers left to check."""
    with registry.database.transaction(write=False):
        vetting = _check_unclaimed(registry, gathered.subjects, None, Vetting())
    return replace(gathered, vetting=vetting)


def _described_again(registry: Registry, subject: Subject) -> Subject:
    """The model changed while the images were being read."""
    captures = registry.pipeline.describe_all(capture.sample for capture in subject.captures)
    if not captures:
        raise EnrolmentError("The model has just changed, and refuses these images. Try again.")
    return replace(subject, captures=captures)


def _existing_person(registry: Registry, name: str, mode: Mode) -> Person | None:
    if mode in (Mode.ADD, Mode.REPLACE):
        return registry.people.one(name)
    if mode is Mode.NEW and (namesakes := registry.people.named(name)):
        if len(namesakes) == 1 and not namesakes[0].credentials:  # added or imported, and now here
            return namesakes[0]
        raise EnrolmentError(
            f"{namesakes[0].name} is already enrolled ({', '.join(one.id for one in namesakes)}). "
            "Use --add or --replace for that person, or --namesake for someone else."
        )
    return None


def _check_unclaimed(
    registry: Registry, subjects: list[Subject], person: Person | None, vetting: Vetting
) -> Vetting:
    """Against whoever has changed since the `vetting`."""
    gallery = registry.gallery_since(vetting.revision)
    templates = vetting.templates + len(gallery)
    threshold = registry.pipeline.policy.alike(max(1, templates))
    for subject in subjects:
        for capture in subject.captures:
            for owner, score in gallery.search(capture.template).scores.items():
                if score >= threshold and not (person and person.id == owner):
                    raise EnrolmentError(
                        f"The {registry.templates.modality} in {subject.seen_in} is already "
                        f"enrolled as {registry.people.name_of(owner)} ({owner})."
                    )
    return Vetting(registry.revision, templates)


def _credential_for(registry: Registry, person: Person, subject: Subject, mode: Mode) -> str:
    """Where the subject's captures go, once whatever they replace is gone."""
    kind = registry.templates.modality
    held = [credential for credential in person.credentials if credential.modality == kind]
    same = next((credential for credential in held if _shows(registry, credential, subject)), None)
    on_side = [credential for credential in held if credential.side == subject.side]

    is_duress = False
    if mode is Mode.REPLACE:
        if not same and len(on_side) > 1:
            raise EnrolmentError(f"It is unclear which of {person.name}'s {kind}s to replace.")
        for old in [same] if same else on_side:
            registry.templates.remove_credential(old.id)
            held.remove(old)
            is_duress = old.duress
    elif same:
        most = MOST_ENROLMENTS * registry.pipeline.modality.traits.kept
        if same.samples + len(subject.captures) > most:
            raise EnrolmentError(f"A {kind} holds at most {most} samples. Use --replace.")
        return same.id
    elif subject.side and on_side:
        raise EnrolmentError(
            f"{person.name} has a different {subject.side} {kind} enrolled. "
            "If that one is wrong or no longer matches, use --replace."
        )
    if len(held) >= registry.pipeline.modality.traits.most_credentials:
        raise EnrolmentError(f"{person.name} already has {len(held)} other {kind}s enrolled.")
    return registry.templates.add_credential(person.id, subject.side, is_duress)


def _shows(registry: Registry, credential: Credential, subject: Subject) -> bool:
    templates, pipeline = registry.templates, registry.pipeline
    if not (references := [templates.template(one) for one in templates.ids_of(credential.id)]):
        return False
    threshold = pipeline.same_subject(len(references) * len(subject.captures))
    scores = (pipeline.modality.index.score(one.template, references) for one in subject.captures)
    return any(row.max() >= threshold for row in scores)

"""An enrolment at a follower's camera. It waits in the store while the primary carries it out."""

import time
from uuid import uuid4

import msgspec

from edge_runtime.domain.author import author
from edge_runtime.domain.errors import EnrolmentError
from edge_runtime.domain.modality import Sample
from edge_runtime.domain.people import Person
from edge_runtime.operations.enrol import Mode, Terms, enrol
from edge_runtime.operations.gathering import Gathered, Subject
from edge_runtime.registry import Registry
from edge_runtime.store.database import Database
from edge_runtime.store.mirror import Mirror
from edge_runtime.store.packing import pack, unpack

PATIENCE = 30  # seconds
LOOK_EVERY = 0.05


class Errand(msgspec.Struct, frozen=True):
    id: str
    author: str
    modality: str
    name: str
    mode: Mode
    terms: Terms
    subjects: list[tuple[str | None, list[bytes]]]  # each one's side, and its samples


class Answer(msgspec.Struct, frozen=True):
    id: str
    person_id: str | None = None
    error: str | None = None


def enrol_at_primary(
    registry: Registry, name: str, gathered: Gathered, mode: Mode, terms: Terms
) -> Person:
    """It returns once the person has come back to this door."""
    database, deadline = registry.database, time.monotonic() + PATIENCE
    samples = [
        (one.side, [pack(each.sample.arrays) for each in one.captures]) for one in gathered.subjects
    ]
    errand = Errand(str(uuid4()), author(), registry.templates.modality, name, mode, terms, samples)
    [(before,)] = database.execute("SELECT coalesce(max(revision), 0) FROM changes")
    content, answer = msgspec.msgpack.encode(errand), None
    database.execute("INSERT INTO errands VALUES (?, ?, ?, NULL)", errand.id, deadline, content)
    try:
        while time.monotonic() < deadline:
            time.sleep(LOOK_EVERY)
            answer = answer or _answer_to(database, errand)
            if answer and answer.error:
                raise EnrolmentError(answer.error)
            who = answer.person_id if answer else None
            if who and (Mirror(database).revision_of(who) or 0) > before:
                return registry.people.one(who)
    finally:
        database.execute("DELETE FROM errands WHERE id = ?", errand.id)
    if answer:
        raise EnrolmentError("The primary has enrolled them, but this door has yet to catch up.")
    raise EnrolmentError(
        "The primary did not answer, and enrolment needs it. See: edgeid site list"
    )


def waiting_errand(database: Database) -> Errand | None:
    """Never one that has been left by a command that was killed: nobody is expecting that."""
    now = time.monotonic()
    for errand_id, deadline, content in database.execute(
        "SELECT id, deadline, content FROM errands WHERE answer IS NULL"
    ):
        if now < deadline <= now + PATIENCE:
            return msgspec.msgpack.decode(content, type=Errand)
        database.execute("DELETE FROM errands WHERE id = ?", errand_id)
    return None


def settle(database: Database, answer: Answer) -> None:
    content = msgspec.msgpack.encode(answer)
    database.execute(
        "UPDATE errands SET answer = ?, content = x'' WHERE id = ?", content, answer.id
    )


def carry_out(registry: Registry, errand: Errand) -> Person:
    """At the primary, with its own model and all its checks."""
    registry.follow()
    subjects = []
    for side, contents in errand.subjects:
        captures = registry.pipeline.describe_all(Sample(unpack(one), side) for one in contents)
        if not captures:
            raise EnrolmentError("The primary's model refuses these images. Try again.")
        subjects.append(Subject(side, captures, "these images"))
    gathered = Gathered(registry.pipeline.bundle.fingerprint, subjects, (), ())
    return enrol(registry, errand.name, gathered, errand.mode, errand.terms)


def _answer_to(database: Database, errand: Errand) -> Answer | None:
    rows = database.execute("SELECT answer FROM errands WHERE id = ? AND answer NOTNULL", errand.id)
    return msgspec.msgpack.decode(rows[0][0], type=Answer) if rows else None

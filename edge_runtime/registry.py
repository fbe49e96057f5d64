"""Match: a store seen through one model, with a gallery that follows the store's change feed."""

from pathlib import Path

from edge_runtime.domain.modality import Recorder, Template, unrecorded
from edge_runtime.domain.results import Candidate, Outcome, Result
from edge_runtime.matching.decision import Evidence
from edge_runtime.matching.gallery import Gallery, Search
from edge_runtime.pipeline import Pipeline
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.templates import Templates


class Registry:
    def __init__(self, home: Path, pipeline: Pipeline, *, create: bool = False) -> None:
        bundle = pipeline.bundle
        self.pipeline = pipeline
        self.database = Database(home, create=create)
        self.people = People(self.database)
        self.templates = Templates(self.database, bundle.manifest.modality, bundle.fingerprint)
        self._gallery = Gallery(pipeline.modality.index, self.templates.template)
        self._revision = 0

    def search(
        self,
        probe: Template,
        people: int = 2,
        claimed: str | None = None,
        record: Recorder = unrecorded,
    ) -> Search:
        """Search the store as it is now. In a transaction, call this before changing anything."""
        with self.database.transaction(write=False):
            self._revision, changed, entries = self.templates.changes(self._revision)
            if changed:
                self._gallery.update(changed, entries)
            return self._gallery.search(probe, people, claimed, record)

    def judge(
        self,
        probe: Template,
        source: str | None,
        evidence: Evidence,
        *,
        claimed: str | None = None,
        top: int = 0,
        record: Recorder = unrecorded,
    ) -> Result:
        """Add one look to the evidence, and say what that proves."""
        with self.database.transaction(write=False):
            search = self.search(probe, max(2, top), claimed, record)
            person_id = evidence.add(search)
            return Result(
                source,
                Outcome.MATCH if person_id else Outcome.NO_MATCH,
                self.people.name_of(person_id) if person_id else None,
                person_id,
                search.scores.get(search.nearest or ""),
                candidates=tuple(
                    Candidate(self.people.name_of(who), who, score)
                    for who, score in list(search.scores.items())[:top]
                ),
            )

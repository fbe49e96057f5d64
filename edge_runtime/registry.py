"""Match: a store seen through one model, with a gallery that follows the store's change feed."""

from dataclasses import replace
from pathlib import Path

from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.errors import ModelChangedError
from edge_runtime.domain.modality import Capture, Recorder, Template, unrecorded
from edge_runtime.domain.results import Candidate, Outcome, Result, Retry
from edge_runtime.matching.decision import Evidence
from edge_runtime.matching.gallery import Gallery
from edge_runtime.modalities import load_modality
from edge_runtime.pipeline import Pipeline
from edge_runtime.store.active import Active, read_active, write_active
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.templates import Templates


class Registry:
    revision: int  # of the store, when the gallery last caught up

    def __init__(
        self, home: Path, pipeline: Pipeline, *, create: bool = False, follows: bool = False
    ) -> None:
        """One that `follows` can change its model when the store does."""
        self.catalogue = Catalogue(home)
        self.database = Database(home, create=create)
        self.people = People(self.database)
        self._follows = follows
        self._adopted: Active | None = None
        self._adopt(pipeline)

    @property
    def active(self) -> Active | None:
        return read_active(self.database, self.templates.modality)

    def follow(self) -> bool:
        """Take up the store's active model. True if anything about that had changed."""
        active = self.active if self._follows else None
        if active is None or active == self._adopted:
            return False
        bundle = self.catalogue.bundle_of(active)
        if bundle != self.pipeline.bundle:
            self._adopt(replace(self.pipeline, bundle=bundle, modality=load_modality(bundle)))
        self._adopted = active
        return True

    def refresh(self) -> None:
        """Load the model and the gallery now, so that the first person need not wait."""
        with self.database.transaction(write=False):
            self.follow()
            self._catch_up()

    def claim(self) -> None:
        """Before adding templates: the first that are added make their model the active one."""
        active = self._check_model()
        if active is None or active.name is None:
            write_active(self.database, self.catalogue.install(self.pipeline.bundle))
            self.follow()

    def gallery_since(self, revision: int) -> Gallery:
        """Of those who have changed after that. Search it in the same transaction."""
        if not revision:
            self._catch_up()
            return self._gallery
        gallery = Gallery(self.pipeline.modality.index, self.templates.template)
        gallery.update(*self.templates.changes(revision)[1:])
        return gallery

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
            self._catch_up()
            search = self._gallery.search(probe, max(2, top), claimed, record)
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
                credential_id=person_id
                and self.templates.credential_of(search.templates[person_id]),
            )

    def decide(
        self,
        capture: Capture | Retry,
        source: str | None,
        *,
        claimed: str | None = None,
        top: int = 0,
        record: Recorder = unrecorded,
    ) -> Result:
        """From one look. If the model has changed meanwhile, the new one describes the sample."""
        while isinstance(capture, Capture):
            evidence = Evidence(self.pipeline.policy)
            try:
                return self.judge(
                    capture.template, source, evidence, claimed=claimed, top=top, record=record
                )
            except ModelChangedError:
                if not self.follow():
                    raise
                capture = self.pipeline.describe(capture.sample)
        return Result(source, Outcome.RETRY, hint=capture.hint)

    def _catch_up(self) -> None:
        self._check_model()
        revision, changed, entries = self.templates.changes(self.revision)
        self._gallery.update(changed, entries)
        self.revision = revision

    def _adopt(self, pipeline: Pipeline) -> None:
        bundle, self.pipeline = pipeline.bundle, pipeline
        self.templates = Templates(self.database, bundle.manifest.modality, bundle.fingerprint)
        self._gallery = Gallery(pipeline.modality.index, self.templates.template)
        self.revision = 0

    def _check_model(self) -> Active | None:
        """Templates of different models cannot be compared: nobody would match, or anybody."""
        active = self.active
        is_stale = self._follows and active != self._adopted
        if active and (is_stale or active.fingerprint != self.templates.fingerprint):
            raise ModelChangedError(
                f"{self.database.path} was enrolled with the {active.modality} model "
                f"{active.name or active.fingerprint}, not {self.templates.fingerprint}. "
                "Leave out --model, or change the model with: edgeid models use"
            )
        return active

"""Change a modality's model, or remove one. New templates are built beside the old ones."""

from contextlib import AbstractContextManager, closing, suppress
from dataclasses import dataclass
from functools import partial

from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.cores import Mapper, across_cores
from edge_runtime.domain.disk import make_private_folder
from edge_runtime.domain.errors import BundleError, EdgeIdError, ModelRefusedError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.home import holding
from edge_runtime.domain.modality import Template
from edge_runtime.domain.progress import Progress, no_progress
from edge_runtime.domain.results import Retry
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.operations.rehearsal import Rehearsal
from edge_runtime.pipeline import Pipeline
from edge_runtime.store.active import Active, read_active, write_active
from edge_runtime.store.database import Database
from edge_runtime.store.events import log
from edge_runtime.store.people import SHORTEST_ID, People
from edge_runtime.store.templates import Holding, Templates

BATCH = 100  # templates to a transaction: enrolments and removals wait no longer than that takes


@dataclass(frozen=True)
class Change:
    modality: str
    name: str | None
    fingerprint: str
    previous: str | None  # the name to go back to
    rebuilt: int  # samples
    lost: tuple[str, ...]  # people who must enrol again, if the change was forced


def use(
    catalogue: Catalogue,
    bundle: Bundle,
    settings: Settings,
    *,
    force: bool = False,
    progress: Progress = no_progress,
) -> Change:
    """All or nothing. If it is cut short, the old model stays, and the next call resumes it."""
    Pipeline.load(bundle, settings).policy  # noqa: B018 - only a calibrated model may be used
    target = catalogue.install(bundle)
    with changing_models(catalogue), closing(Database(catalogue.home, create=True)) as database:
        rebuild = Rebuild(catalogue, database, target, settings, progress)
        return rebuild.carry_out(force, across_cores)


def remove(catalogue: Catalogue, name: str) -> None:
    bundle = catalogue.all().get(name)
    if bundle and bundle.is_shipped:
        raise BundleError(f"{name} comes with edgeid, and cannot be removed.")
    catalogue.shelf.check(name)
    with changing_models(catalogue):
        active = catalogue.active(bundle.manifest.modality) if bundle else None
        if bundle and active and active.is_of(name, bundle.fingerprint):
            raise BundleError(f"{name} is in use. First choose another with: edgeid models use")
        catalogue.shelf.remove(name)


def changing_models(catalogue: Catalogue) -> AbstractContextManager[None]:
    make_private_folder(catalogue.shelf.folder)
    busy = BundleError("Another change of model is under way. Try again later.")
    return holding(catalogue.shelf.folder, busy)


class Rebuild:
    def __init__(
        self,
        catalogue: Catalogue,
        database: Database,
        target: Active,
        settings: Settings,
        progress: Progress = no_progress,
    ) -> None:
        self._database, self._target, self._progress = database, target, progress
        self._pipeline = Pipeline.load(catalogue.bundle_of(target), settings)
        self._templates = Templates(database, target.modality, target.fingerprint)
        self._before: Rehearsal | None = None
        self._previous = old = read_active(database, target.modality)
        if old:
            with suppress(EdgeIdError):  # without the old model, everyone is taken to have matched
                pipeline = Pipeline.load(catalogue.bundle_of(old), settings)
                templates = Templates(database, old.modality, old.fingerprint)
                self._before = Rehearsal(pipeline, templates)
        self._tried: set[str] = set()
        self._is_lost: dict[Holding, bool] = {}

    def carry_out(self, force: bool = False, mapper: Mapper = map) -> Change:
        self._catch_up(mapper)
        try:
            with self._database.transaction():
                lost = self._catch_up(map)  # with whoever enrolled meanwhile: nobody else can now
                if lost and not force:
                    raise ModelRefusedError(
                        f"With {self._target.name}, these people would stop matching: "
                        f"{', '.join(lost)}. Nothing was changed. --force changes the model all "
                        "the same, and they must then enrol again."
                    )
                write_active(self._database, self._target)
                log(self._database, Kind.MODEL_CHANGED, self._target.name)
        except ModelRefusedError:
            self._templates.discard_inactive(BATCH)
            raise
        self._templates.discard_inactive(BATCH)
        target, previous = self._target, self._previous.name if self._previous else None
        return Change(
            target.modality, target.name, target.fingerprint, previous, len(self._tried), lost
        )

    def _catch_up(self, mapper: Mapper) -> tuple[str, ...]:
        """Build what is missing, and name those whom the new model would lose."""
        holdings = self._templates.holdings()  # first, so that all of their samples get built
        missing = [one for one in self._templates.samples_without() if one not in self._tried]
        built: dict[str, Template] = {}
        encoded = mapper(partial(_encoded, self._pipeline, self._templates), missing)
        for sample_id, template in zip(
            missing, self._progress(encoded, "rebuilding", len(missing)), strict=True
        ):
            self._tried.add(sample_id)
            if isinstance(template, Template):
                built[sample_id] = template
            if len(built) == BATCH or sample_id == missing[-1]:
                with self._database.transaction():
                    while built:
                        self._templates.attach(*built.popitem())

        after = Rehearsal(self._pipeline, self._templates)
        unchecked = [held for held in holdings if held not in self._is_lost]
        verdicts = mapper(partial(_is_lost, self._before, after), unchecked)
        self._is_lost.update(
            zip(unchecked, self._progress(verdicts, "checking", len(unchecked)), strict=True)
        )
        lost = {held.person_id for held in holdings if self._is_lost[held]}
        people = People(self._database)
        return tuple(sorted(f"{people.name_of(who)} ({who[:SHORTEST_ID]})" for who in lost))


def _encoded(pipeline: Pipeline, templates: Templates, sample_id: str) -> Template | Retry | None:
    sample = templates.sample(sample_id)
    return pipeline.modality.encode(sample) if sample else None


def _is_lost(before: Rehearsal | None, after: Rehearsal, holding: Holding) -> bool:
    return not after.matches(holding) and (before is None or before.matches(holding))

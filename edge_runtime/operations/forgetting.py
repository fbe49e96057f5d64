"""Take erased people out of the installed bundles that were fitted to them."""

import hashlib
from collections.abc import Sequence
from typing import cast

from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.disk import drafting
from edge_runtime.domain.events import Kind
from edge_runtime.domain.people import Person
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities import load_modality
from edge_runtime.modalities.fitted import FIT, Fitted, Refit
from edge_runtime.operations.models import Rebuild, changing_models
from edge_runtime.store.active import Active, read_active
from edge_runtime.store.database import Database
from edge_runtime.store.events import log
from edge_runtime.store.templates import Templates

LIKELY_RATE = 1e-3  # leaving out someone who merely looks alike costs nobody their enrolment


def note_traces(database: Database, people: Sequence[Person]) -> None:
    """In the erasure's transaction, while their samples still show which data is theirs."""
    for name, bundle in Catalogue(database.path.parent).installed().items():
        if FIT not in bundle.manifest.assets or not bundle.manifest.calibration:
            continue
        fitted, threshold = _fitted(bundle), bundle.manifest.calibration.threshold(LIKELY_RATE)
        for person in people:
            samples = Templates(database, bundle.manifest.modality, "").samples_of(person.id)
            for label in fitted.labels_of(person.name, samples, threshold):
                database.execute("INSERT INTO unforgotten VALUES (?, ?)", name, label)


def forget(database: Database) -> None:
    """Refit each such bundle under a new name, and then remove it. If cut short, call it again."""
    catalogue = Catalogue(database.path.parent)
    with changing_models(catalogue):
        while pending := database.execute("SELECT bundle FROM unforgotten LIMIT 1"):
            [(name,)] = pending
            if bundle := catalogue.installed().get(name):
                _replace(catalogue, database, name, bundle)
            with database.transaction():
                database.execute("DELETE FROM unforgotten WHERE bundle = ?", name)


def _replace(catalogue: Catalogue, database: Database, name: str, old: Bundle) -> None:
    rows = database.execute("SELECT label FROM unforgotten WHERE bundle = ?", name)
    refitted = _fitted(old).without([label for (label,) in rows])
    active = read_active(database, old.manifest.modality)
    is_active = bool(active and active.is_of(name, old.fingerprint))
    if refitted:
        target = _shelved(catalogue, name, old, refitted)
        if is_active:
            Rebuild(catalogue, database, target, Settings()).carry_out(force=True)
    elif is_active:
        with database.transaction():
            database.execute("DELETE FROM models WHERE modality = ?", old.manifest.modality)
            log(database, Kind.MODEL_CHANGED, f"{name} was removed: too few of its people are left")
        Templates(database, old.manifest.modality, "").discard_inactive(1000)
    catalogue.shelf.remove(name)


def _shelved(catalogue: Catalogue, name: str, old: Bundle, refit: Refit) -> Active:
    files = {file: old.read(file) for file in old.manifest.sha256}
    files[old.manifest.assets[FIT]] = refit.content
    hashes = {file: hashlib.sha256(content).hexdigest() for file, content in files.items()}
    new = old.with_manifest(sha256=hashes, calibration=refit.calibration)
    name = f"{name.partition('.refit-')[0][:60]}.refit-{refit.people}"
    if name in catalogue.shelf.names():  # from an attempt that was cut short
        catalogue.shelf.remove(name)
    with drafting(catalogue.shelf.folder / name) as draft:
        draft.mkdir()
        for file, content in files.items():
            (draft / file).write_bytes(content)
        Bundle(draft, new.manifest).save_manifest()
    return Active(new.manifest.modality, new.fingerprint, name, is_chosen=True)


def _fitted(bundle: Bundle) -> Fitted:
    return cast(Fitted, load_modality(bundle))

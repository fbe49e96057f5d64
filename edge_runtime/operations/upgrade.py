"""Move a store to the model that a newer edgeid ships, unless the user chose another.

Run as a module, with the home as its argument, this is the process that does it.
"""

import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from threading import Thread

from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.errors import BundleError, ModelRefusedError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.priority import give_way
from edge_runtime.inference.bundle import Bundle
from edge_runtime.modalities import MODALITIES, load_modality
from edge_runtime.operations.models import Rebuild, changing_models
from edge_runtime.store.active import Active, read_active, write_active
from edge_runtime.store.database import Database
from edge_runtime.store.events import log


def active_bundle(catalogue: Catalogue, modality: str) -> Bundle:
    """The bundle to work with now. If a newer one has been shipped, the change to it begins."""
    active = catalogue.active(modality)
    if active and newer_model(active):
        try:
            load_modality(catalogue.bundle_of(active))
        except BundleError:  # the old model cannot answer in the meantime
            upgrade(catalogue)
            return catalogue.resolve(modality)
        upgrade_in_background(catalogue)
    return catalogue.bundle_of(active) if active else catalogue.find(modality)


def newer_model(active: Active) -> Bundle | None:
    if active.is_chosen:
        return None
    shipped = Bundle.shipped(active.modality)
    is_new = shipped and shipped.fingerprint not in (active.fingerprint, active.declined)
    return shipped if is_new else None


def upgrade(catalogue: Catalogue) -> None:
    with changing_models(catalogue), closing(Database(catalogue.home, create=False)) as database:
        for modality in MODALITIES:
            active = read_active(database, modality)
            if not (active and (shipped := newer_model(active))):
                continue
            target, settings = catalogue.install(shipped), load_settings(catalogue.home)
            try:
                Rebuild(catalogue, database, target, settings).carry_out()
            except ModelRefusedError:
                with database.transaction():
                    write_active(database, replace(active, declined=shipped.fingerprint))
                    log(database, Kind.MODEL_DECLINED, target.name)


def upgrade_in_background(catalogue: Catalogue) -> None:
    """In a process of its own, which neither slows a door nor ends with a short command."""
    with suppress(BundleError, OSError):  # it is under way already, or the home is read-only
        with changing_models(catalogue):
            command = [sys.executable, "-P", "-m", __name__, str(catalogue.home)]
        nothing = subprocess.DEVNULL
        process = subprocess.Popen(
            command, stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
        )
        Thread(target=process.wait, daemon=True).start()


if __name__ == "__main__":
    give_way()
    upgrade(Catalogue(Path(sys.argv[1])))

"""The models that a home can use: shipped, installed and active."""

import hashlib
import re
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from edge_runtime.domain.errors import BundleError
from edge_runtime.inference.bundle import MANIFEST_FILE, Bundle
from edge_runtime.inference.self_test import Trial, fastest_first, self_test
from edge_runtime.inference.shelf import Shelf
from edge_runtime.modalities import MODALITIES, load_modality
from edge_runtime.store.active import Active, read_active
from edge_runtime.store.database import STORE_FILE, Database


class Catalogue:
    def __init__(self, home: Path) -> None:
        self.home, self.shelf = home, Shelf(home)

    def resolve(self, model: str | Path) -> Bundle:
        """As `find` does, but a modality's name stands for its active bundle."""
        active = self.active(str(model)) if model in MODALITIES else None
        return self.bundle_of(active) if active else self.find(model)

    def find(self, model: str | Path) -> Bundle:
        """A modality's shipped bundle, a bundle's folder, or a name from `all`."""
        if model in MODALITIES:
            if not (bundle := Bundle.shipped(str(model))):
                raise BundleError(
                    f"No {model} model is in use. See: edgeid export, and edgeid models use"
                )
            return bundle
        if Path(model, MANIFEST_FILE).exists():
            return Bundle.load(model)
        return self.all().get(str(model)) or Bundle.load(model)

    def installed(self) -> dict[str, Bundle]:
        """By name. One whose manifest is damaged is passed over."""
        installed = {}
        for name in self.shelf.names():
            with suppress(BundleError):
                installed[name] = self.shelf.get(name)
        return installed

    def all(self) -> dict[str, Bundle]:
        shipped = filter(None, map(Bundle.shipped, MODALITIES))
        return self.installed() | {default_name(bundle): bundle for bundle in shipped}

    def listing(self) -> list[dict[str, Any]]:
        in_use = {modality: self.active(modality) for modality in MODALITIES}
        return [
            _fields(name, bundle, in_use.get(bundle.manifest.modality))
            for name, bundle in sorted(self.all().items())
        ]

    def active(self, modality: str) -> Active | None:
        if not (self.home / STORE_FILE).exists():
            return None
        with closing(Database(self.home, create=False)) as database:
            return read_active(database, modality)

    def bundle_of(self, active: Active) -> Bundle:
        shipped = Bundle.shipped(active.modality)
        if shipped and shipped.fingerprint == active.fingerprint and not active.is_chosen:
            return shipped
        for name, bundle in self.all().items():
            if active.is_of(name, bundle.fingerprint):
                return bundle
        raise BundleError(
            f"The store in {self.home} was enrolled with the {active.modality} model "
            f"{active.name or active.fingerprint}, which is not installed. "
            "Give that bundle, or another, to: edgeid models use"
        )

    def add(self, bundle: Bundle, name: str | None = None) -> tuple[str, list[Trial]]:
        """Install a bundle, set to the fastest variants that pass the self-test on this machine."""
        bundle.check_files()
        trials = self_test(bundle)
        tuned = fastest_first(bundle, trials)
        load_modality(tuned)
        return self._shelve(tuned, name), trials

    def install(self, bundle: Bundle) -> Active:
        """Keep a copy, which outlives the bundle's own folder and any upgrade of edgeid."""
        if bundle.is_shipped:
            name = default_name(bundle)
            if name not in self.shelf.names():
                self.shelf.add(bundle, name)
        elif bundle.folder.parent == self.shelf.folder:
            name = bundle.folder.name
        else:
            name = self._name_of(bundle) or self.add(bundle)[0]
        return Active(bundle.manifest.modality, bundle.fingerprint, name, not bundle.is_shipped)

    def _shelve(self, bundle: Bundle, name: str | None) -> str:
        taken = {*MODALITIES, *self.all(), *self.shelf.names()}
        if (known := self._name_of(bundle)) and name in (None, known):
            if self.shelf.get(known).manifest.to_json() != bundle.manifest.to_json():
                Bundle(self.shelf.folder / known, bundle.manifest).save_manifest()
            return known
        if name in taken:
            raise BundleError(f"Another model is called {name}. Choose another --name.")
        name = name or default_name(bundle)
        if name in taken:
            name += "-" + hashlib.sha256(bundle.manifest.to_json()).hexdigest()[:6]
        return self.shelf.add(bundle, name).folder.name

    def _name_of(self, bundle: Bundle) -> str | None:
        """Under which name this very bundle, calibration and all, is installed already."""
        same = (
            name
            for name, other in self.all().items()
            if other.manifest == bundle.manifest and not other.is_shipped
        )
        return next(same, None)


def default_name(bundle: Bundle) -> str:
    if bundle.is_shipped:
        return f"{bundle.manifest.modality}-{bundle.fingerprint[:8]}"
    return "-".join(re.findall(r"\w[\w.]*", bundle.folder.resolve().name))[:70] or "model"


def _fields(name: str, bundle: Bundle, active: Active | None) -> dict[str, Any]:
    return {
        "name": name,
        "modality": bundle.manifest.modality,
        "fingerprint": bundle.fingerprint,
        "variant": next(iter(bundle.manifest.graphs.get("embed", [])), None),
        "active": active.is_of(name, bundle.fingerprint) if active else bundle.is_shipped,
        "shipped": bundle.is_shipped,
        "calibrated": bundle.manifest.calibration is not None,
        "declined": bool(active and active.declined == bundle.fingerprint),
    }

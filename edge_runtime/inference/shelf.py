"""The bundles that are installed in a home, one to a folder."""

import re
import shutil
from pathlib import Path

from edge_runtime.domain.disk import drafting, make_private_folder, scratch_in
from edge_runtime.domain.errors import BundleError
from edge_runtime.inference.bundle import MANIFEST_FILE, Bundle

SHELF_FOLDER = "models"
NAME = re.compile(r"\w[\w.-]{0,79}")


class Shelf:
    def __init__(self, home: Path) -> None:
        self.folder = home / SHELF_FOLDER

    def names(self) -> list[str]:
        manifests = self.folder.glob(f"*/{MANIFEST_FILE}")
        return sorted(path.parent.name for path in manifests if NAME.fullmatch(path.parent.name))

    def check(self, name: str) -> None:
        if name not in self.names():
            raise BundleError(f"No model is installed as {name!r}. See: edgeid models list")

    def get(self, name: str) -> Bundle:
        self.check(name)
        return Bundle.load(self.folder / name)

    def add(self, bundle: Bundle, name: str) -> Bundle:
        if not NAME.fullmatch(name):
            raise BundleError(f"{name!r} cannot name a model: use letters, digits, '.' and '-'.")
        for folder in (self.folder.parent, self.folder):
            make_private_folder(folder)
        with drafting(self.folder / name) as draft:
            draft.mkdir()
            for file in bundle.manifest.sha256:
                (draft / file).write_bytes(bundle.read(file))
            (draft / MANIFEST_FILE).write_bytes(bundle.manifest.to_json())
        return self.get(name)

    def remove(self, name: str) -> None:
        with scratch_in(self.folder) as bin_:
            shutil.move(self.folder / name, bin_)  # so that it never stands there half deleted

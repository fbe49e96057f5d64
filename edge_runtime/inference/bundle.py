"""A model bundle: a folder of graphs, checked against its manifest. No pickle, no code."""

import hashlib
import io
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

import msgspec
import numpy as np

from edge_runtime.domain.arrays import Arrays
from edge_runtime.domain.disk import drafting
from edge_runtime.domain.errors import BundleError
from edge_runtime.inference.engines import ENGINES, Engine
from edge_runtime.inference.manifest import FORMAT, Manifest

MANIFEST_FILE = "manifest.json"
LARGEST_MANIFEST, LARGEST_FILE = 1_000_000, 500_000_000  # bytes
SHIPPED = Path(__file__).parent.parent / "bundles"

Recipe = TypeVar("Recipe", bound=msgspec.Struct)


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    variant: str | None = None  # for the roles that have it; otherwise the one listed first

    @classmethod
    def load(cls, folder: str | Path) -> "Bundle":
        path = Path(folder, MANIFEST_FILE)
        try:
            content = _at_most(LARGEST_MANIFEST, path)
            if msgspec.json.decode(content, type=_Header).format > FORMAT:
                raise BundleError(f"{folder} was made by a newer edgeid. Upgrade to use it.")
            return cls(Path(folder), msgspec.json.decode(content, type=Manifest))
        except OSError as error:
            raise BundleError(
                f"{folder} is no model: give a folder that holds a {MANIFEST_FILE}, "
                "or a name from: edgeid models list"
            ) from error
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise BundleError(f"{path}: {error}. Copy or export the bundle again.") from error

    @classmethod
    def shipped(cls, modality: str) -> "Bundle | None":
        return cls.load(SHIPPED / modality) if (SHIPPED / modality).is_dir() else None

    @property
    def is_shipped(self) -> bool:
        return self.folder.parent == SHIPPED

    @cached_property
    def fingerprint(self) -> str:
        """Covers all that changes a template, and so not the calibration or the variants' order."""
        manifest = self.manifest
        graphs = {
            role: sorted(manifest.sha256.get(file, "") for file in variants.values())
            for role, variants in manifest.graphs.items()
        }
        assets = {role: manifest.sha256.get(file) for role, file in manifest.assets.items()}
        parts: list[object] = [manifest.modality, manifest.preprocessing, graphs]
        parts += filter(None, [manifest.input, assets])  # which format 1 did not have
        return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]

    def with_manifest(self, **changes: object) -> "Bundle":
        return Bundle(self.folder, msgspec.structs.replace(self.manifest, **changes), self.variant)

    def with_enhancement(self, enhancement: str) -> "Bundle":
        """For trials. The calibration does not carry over, so the result cannot decide a match."""
        if wanted := self.manifest.input:
            changed = self.with_manifest(
                input=msgspec.structs.replace(wanted, enhancement=enhancement)
            )
        else:
            changed = self.with_manifest(
                preprocessing=self.manifest.preprocessing | {"enhancement": enhancement}
            )
        return self if changed == self else changed.with_manifest(calibration=None)

    def save_manifest(self) -> None:
        with drafting(self.folder / MANIFEST_FILE) as draft:
            draft.write_bytes(self.manifest.to_json())

    def engine(self, role: str) -> Engine:
        variants = self.manifest.graphs.get(role, {})
        file = variants.get(self.variant or "") or next(iter(variants.values()), "")
        if Path(file).suffix not in ENGINES:
            raise BundleError(f"{self.folder} has no usable {role!r} graph. Export it again.")
        content = self.read(file)
        try:
            return ENGINES[Path(file).suffix](content)
        except BundleError:
            raise
        except Exception as error:  # the engines' errors share no other base
            raise BundleError(f"{self.folder / file} cannot be run here: {error}") from error

    def asset(self, role: str) -> bytes:
        if role not in self.manifest.assets:
            raise BundleError(f"{self.folder} has no {role}. Export it again.")
        return self.read(self.manifest.assets[role])

    def reference(self) -> Arrays:
        """For each role: an input as `role`, and the source model's outputs as `role.output`."""
        return self.arrays(self.manifest.reference) if self.manifest.reference else {}

    def arrays(self, file: str) -> Arrays:
        try:
            with np.load(io.BytesIO(self.read(file))) as arrays:
                if sum(one.file_size for one in arrays.zip.infolist()) > LARGEST_FILE:
                    raise ValueError(f"it unpacks to over {LARGEST_FILE // 10**6} MB")
                return dict(arrays)
        except (ValueError, TypeError, EOFError, BadZipFile, zlib.error, MemoryError) as error:
            raise BundleError(f"{self.folder / file} holds no usable arrays: {error}") from error

    def preprocessing(self, kind: type[Recipe]) -> Recipe:
        try:
            return msgspec.convert(self.manifest.preprocessing, kind)
        except msgspec.ValidationError as error:
            raise BundleError(f"{self.folder / MANIFEST_FILE}: preprocessing: {error}.") from error

    def check_stages(self, version: int, key: str = "stages") -> None:
        """A modality raises its version with any change to its code that alters a template."""
        if self.manifest.preprocessing.get(key) != version:
            raise BundleError(f"{self.folder} was made for another version of edgeid.")

    def check_files(self) -> None:
        for file in self.manifest.sha256:
            self.read(file)

    def read(self, file: str) -> bytes:
        path = self.folder / file
        try:
            content = _at_most(LARGEST_FILE, path)
        except OSError as error:
            raise BundleError(f"{path}: {error.strerror}. Copy the bundle again.") from error
        if hashlib.sha256(content).hexdigest() != self.manifest.sha256.get(file):
            raise BundleError(f"{path} is not the file in the manifest. Copy the bundle again.")
        return content


def _at_most(size: int, path: Path) -> bytes:
    if not path.is_file() or path.stat().st_size > size:
        path.stat()  # if it is missing, that is the better thing to say
        raise BundleError(f"{path} is not a file of at most {size // 10**6} MB.")
    return path.read_bytes()


class _Header(msgspec.Struct):
    format: int

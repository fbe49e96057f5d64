"""A model bundle: a folder of graphs, checked against its manifest. No pickle, no code."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from edge_runtime.domain.arrays import Array
from edge_runtime.domain.errors import BundleError
from edge_runtime.inference.engines import ENGINES, Engine
from edge_runtime.inference.manifest import FORMAT, Calibration, Manifest

MANIFEST_FILE = "manifest.json"
SHIPPED = Path(__file__).parent.parent / "bundles"
SELF_TEST_COSINE = 0.99


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest
    variant: str | None = None  # None: the one that the manifest lists first

    @classmethod
    def load(cls, name_or_path: str | Path) -> "Bundle":
        """A shipped bundle by its name, or any bundle by its folder."""
        shipped = sorted(folder.name for folder in SHIPPED.iterdir())
        folder = SHIPPED / name_or_path if name_or_path in shipped else Path(name_or_path)
        path = folder / MANIFEST_FILE
        try:
            manifest = msgspec.json.decode(path.read_bytes(), type=Manifest)
        except OSError as error:
            raise BundleError(
                f"{name_or_path} is no model: name one of ({', '.join(shipped)}), "
                f"or a folder that holds a {MANIFEST_FILE}."
            ) from error
        except msgspec.DecodeError as error:
            raise BundleError(f"{path}: {error}. Copy or export the bundle again.") from error
        if manifest.format > FORMAT:
            raise BundleError(f"{folder} was made by a newer edgeid. Upgrade to use it.")
        return cls(folder, manifest)

    @cached_property
    def fingerprint(self) -> str:
        """Covers all that changes a template, and so not the calibration."""
        manifest = self.manifest
        graphs = {
            role: sorted(manifest.sha256.get(file, "") for file in variants.values())
            for role, variants in manifest.graphs.items()
        }
        parts = [manifest.modality, manifest.preprocessing, graphs]
        return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]

    def with_preprocessing(self, **changes: str | int) -> "Bundle":
        """For trials. The calibration does not carry over, so the result cannot decide a match."""
        preprocessing = self.manifest.preprocessing | changes
        if preprocessing == self.manifest.preprocessing:
            return self
        changed = msgspec.structs.replace(
            self.manifest, preprocessing=preprocessing, calibration=None
        )
        return Bundle(self.folder, changed, self.variant)

    def save_calibration(self, calibration: Calibration) -> None:
        draft = self.folder / f"{MANIFEST_FILE}.new"
        draft.write_bytes(msgspec.structs.replace(self.manifest, calibration=calibration).to_json())
        draft.replace(self.folder / MANIFEST_FILE)

    def engine(self, role: str) -> Engine:
        variants = self.manifest.graphs.get(role, {})
        file = variants.get(self.variant or next(iter(variants), ""), "")
        if Path(file).suffix not in ENGINES:
            raise BundleError(f"{self.folder} has no usable {role!r} graph. Export it again.")
        return ENGINES[Path(file).suffix](self._read(file))

    def self_test(self) -> float:
        """The worst cosine between what the graphs give here and what their source model gave."""
        with np.load(io.BytesIO(self._read(self.manifest.reference))) as reference:
            worst = min(
                cosine(output, reference[f"{role}.{name}"])
                for role in self.manifest.graphs
                for name, output in self.engine(role)(reference[role].astype(np.float32)).items()
            )
        if not worst >= SELF_TEST_COSINE:
            raise BundleError(
                f"{self.folder} computes wrong results on this machine (cosine {worst:.3f})."
            )
        return worst

    def _read(self, file: str) -> bytes:
        path = self.folder / file
        try:
            content = path.read_bytes()
        except OSError as error:
            raise BundleError(f"{path}: {error.strerror}. Copy the bundle again.") from error
        if hashlib.sha256(content).hexdigest() != self.manifest.sha256.get(file):
            raise BundleError(f"{path} is not the file in the manifest. Copy the bundle again.")
        return content


def cosine(first: Array, second: Array) -> float:
    first, second = first.astype(np.float64), second.astype(np.float64)
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second)))

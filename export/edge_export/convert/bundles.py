"""Write verified graphs as a bundle, which appears whole or not at all."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edge_export.convert.source import ExportError, Source
from edge_export.convert.validation import Errors, Validation
from edge_export.convert.variants import Variant, Yardstick
from edge_runtime.domain.arrays import Array
from edge_runtime.domain.disk import drafting
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.manifest import FORMAT, Calibration, Manifest, ModelInput, Training
from edge_runtime.inference.self_test import self_test

REFERENCE_FILE = "reference.npz"


@dataclass
class Contents:
    """A bundle in the making."""

    modality: str
    training: Training
    preprocessing: dict[str, str | int | float] = field(default_factory=dict)
    input: ModelInput | None = None
    calibration: Calibration | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    variants: dict[str, list[Variant]] = field(default_factory=dict)
    _graphs: dict[str, dict[str, str]] = field(default_factory=dict)
    _assets: dict[str, str] = field(default_factory=dict)
    _reference: dict[str, Array] = field(default_factory=dict)
    _cosines: dict[str, float] = field(default_factory=dict)

    def add(self, role: str, source: Source, variants: list[Variant], drawn: Array) -> None:
        """One of the `drawn` inputs becomes the self-test. None may show a real person."""
        drawn = drawn.astype(np.float16)  # so that it packs small
        yardstick = Yardstick(source, drawn.astype(np.float32))
        cosines = np.array([yardstick.cosines(variant.engine) for variant in variants])
        best = int(cosines.min(axis=0).argmax())
        self.variants[role] = variants
        self._reference[role] = drawn[best]
        self._reference |= {f"{role}.{name}": out for name, out in yardstick.truths[best].items()}
        for variant, cosine in zip(variants, cosines[:, best], strict=True):
            file = self._add_graph(role, variant.name, variant.content)
            self._cosines[file] = round(float(cosine), 5)

    def add_asset(self, role: str, file: str, content: bytes) -> None:
        self._assets[role], self.files[file] = file, content

    def borrow(self, lender: Bundle, roles: Mapping[str, str]) -> None:
        """Take another bundle's assets, and its graphs, given their roles here and there."""
        self.preprocessing = lender.manifest.preprocessing
        for role, file in lender.manifest.assets.items():
            self.add_asset(role, file, lender.read(file))
        for role, theirs in roles.items():
            for variant, file in lender.manifest.graphs[theirs].items():
                self._add_graph(role, variant, lender.read(file))
            self._reference |= {
                role + name.removeprefix(theirs): array
                for name, array in lender.reference().items()
                if name.partition(".")[0] == theirs
            }

    def write(self, folder: Path) -> Bundle:
        files = self.files | ({REFERENCE_FILE: archive(self._reference)} if self._graphs else {})
        for name, content in files.items():
            (folder / name).write_bytes(content)
        manifest = Manifest(
            format=FORMAT,
            modality=self.modality,
            preprocessing=self.preprocessing,
            graphs=self._graphs,
            reference=REFERENCE_FILE if self._graphs else None,
            sha256={name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
            training=self.training,
            reference_cosines=self._cosines,
            assets=self._assets,
            input=self.input,
            calibration=self.calibration,
        )
        Bundle(folder, manifest).save_manifest()
        return Bundle.load(folder)

    def _add_graph(self, role: str, variant: str, content: bytes) -> str:
        file = self._graphs.setdefault(role, {})[variant] = f"{role}.{variant}"
        self.files[file] = content
        return file


def archive(arrays: Mapping[str, Array]) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, **arrays)
    return content.getvalue()


@dataclass(frozen=True)
class Published:
    bundle: Bundle
    variants: Mapping[str, list[Variant]]
    errors: Errors | None


def publish(contents: Contents, folder: Path, validation: Validation | None = None) -> Published:
    with drafting(folder) as draft:
        draft.mkdir()
        bundle = contents.write(draft)
        for trial in self_test(bundle):
            if trial.problem:
                raise ExportError(
                    f"{trial.role}.{trial.variant} fails its self-test: {trial.problem}"
                )
        errors = validation.measure(bundle) if validation else None
        if errors:
            bundle.with_manifest(calibration=errors.calibration).save_manifest()
    return Published(Bundle.load(folder), contents.variants, errors)

"""One folder per modality, and the table that names them."""

from importlib import import_module
from typing import TYPE_CHECKING

from edge_runtime.domain.errors import BundleError

if TYPE_CHECKING:  # so that `edgeid --help` can read the table without NumPy
    from edge_runtime.domain.modality import Modality
    from edge_runtime.inference.bundle import Bundle

# Modules with a `load(bundle) -> Modality`. They are imported on use, to keep start-up short.
MODALITIES = {
    "palm": "edge_runtime.modalities.palm.modality",
    "face": "edge_runtime.modalities.face.modality",
    "image": "edge_runtime.modalities.image",
}


def load_modality(bundle: "Bundle") -> "Modality":
    name = bundle.manifest.modality
    if name not in MODALITIES:
        raise BundleError(f"{bundle.folder} is for {name!r}, which this edgeid does not know.")
    modality: Modality = import_module(MODALITIES[name]).load(bundle)
    return modality

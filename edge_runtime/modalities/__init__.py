"""One folder per modality, and the table that names them."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from edge_runtime.domain.errors import BundleError

if TYPE_CHECKING:  # so that `edgeid --help` can read the table without NumPy
    from edge_runtime.domain.modality import Modality, SetModality
    from edge_runtime.inference.bundle import Bundle


class Listing(NamedTuple):
    module: str  # it has a `load(bundle)`, and is imported on use, to keep start-up short
    noun: str
    invitation: str  # how to present one
    dismissal: str = "take it out of view"


MODALITIES = {
    "palm": Listing(
        "palm.modality",
        "palm",
        "hold one open palm before the camera, and move it a little",
        "take the hand away",
    ),
    "face": Listing(
        "face.modality", "face", "look at the camera, and move a little", "step out of view"
    ),
    "gait": Listing(
        "gait.modality",
        "walk",
        "walk past the camera, in view from head to foot",
        "step out of view",
    ),
    "texture": Listing("texture.modality", "texture", "fill the picture with the material"),
    "image-set": Listing("image_set.modality", "set of views", "turn it slowly before the camera"),
    "image": Listing("image", "picture", "hold it before the camera"),
}


def load_modality(bundle: "Bundle") -> "Modality | SetModality":
    name = bundle.manifest.modality
    if name not in MODALITIES:
        raise BundleError(f"{bundle.folder} is for {name!r}, which this edgeid does not know.")
    modality: Modality | SetModality = import_module(f"{__name__}.{MODALITIES[name].module}").load(
        bundle
    )
    return modality

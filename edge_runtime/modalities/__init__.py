"""One folder per modality, and the table that names them."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, cast

from edge_runtime.domain.errors import BundleError

if TYPE_CHECKING:  # so that `edgeid --help` can read the table without NumPy
    from edge_runtime.domain.modality import Crowd, Modality, SetModality
    from edge_runtime.inference.bundle import Bundle


class Listing(NamedTuple):
    module: str  # it has a `load(bundle)`, and is imported on use, to keep start-up short
    noun: str
    invitation: str  # how to present one
    dismissal: str = "take it out of view"
    other: str | None = None  # what a person's second one is called, if they have two
    crowd: str | None = None  # the module that draws synthetic subjects, for `edgeid bench`


MODALITIES = {
    "palm": Listing(
        "palm.modality",
        "palm",
        "hold one open palm before the camera, and move it a little",
        "take the hand away",
        other="other hand",
        crowd="palm.crowd",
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
    module = import_module(f".{MODALITIES[name].module}", __name__)
    modality: Modality | SetModality = module.load(bundle)
    return modality


def load_crowd(name: str) -> "Crowd":
    if not (module := MODALITIES[name].crowd):
        raise BundleError(f"There is no synthetic {MODALITIES[name].noun} to time this model by.")
    return cast("Crowd", import_module(f".{module}", __name__))

"""A gait network as a bundle that streams: an int8 graph for each frame, and a head for the set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from safetensors import safe_open

from edge_export.convert.bundles import Contents, Published, publish
from edge_export.convert.pytorch import ChannelsLast, source_of
from edge_export.convert.source import ExportError, Remark, attempting
from edge_export.convert.validation import Validation
from edge_export.convert.variants import Aims, make_variants
from edge_export.networks.gait import FrameGraph, GaitNetwork, SetGraph, Shape
from edge_export.recipes import embedding
from edge_export.recipes.palm import QUANTISATION_IMAGES, weights_of
from edge_export.samples import Reading
from edge_export.training.gait_task import some_of
from edge_export.training.walks import Walks, read_walks, spread
from edge_runtime.capture.files import Clip
from edge_runtime.domain.arrays import Array
from edge_runtime.domain.modality import Sample, Template
from edge_runtime.evaluation.dataset import Acquired, Item
from edge_runtime.inference.manifest import Training
from edge_runtime.modalities.gait.modality import STAGES_VERSION
from edge_runtime.modalities.gait.silhouette import resized, unpacked
from edge_runtime.pipeline import Pipeline
from edge_runtime.simulation import walker

WEIGHTS_FILE = "gait.safetensors"
VALIDATED_WALKS = 6  # of each person
SETS = 12  # to verify the head with


@dataclass(frozen=True)
class Request:
    training: Training
    typical: Sequence[Walks]  # they set int8's ranges
    held_out: Sequence[Walks]  # they measure the error, and calibrate the scores
    aims: Aims = field(default_factory=Aims)


def export(
    network: GaitNetwork,
    request: Request,
    reading: Reading,
    out: Path,
    remark: Remark,
    files: Mapping[str, bytes],
) -> Published:
    shape = network.shape
    if shape.pooling != "max":
        raise ExportError(
            f"Only max pooling streams: {shape.pooling} pooling would have a device keep every "
            "frame. Train with --pooling max."
        )
    rng = np.random.default_rng(0)
    walks = [walk for person in request.typical for walk in person.values()]
    chosen = [walks[row] for row in rng.integers(len(walks), size=QUANTISATION_IMAGES)]
    frames = _inputs(np.stack([unpacked(rng.choice(walk)) for walk in chosen]))
    drawn = _inputs(np.stack([resized(one, shape.height) for one in walker.silhouettes(0, 8)]))
    per_frame, head = source_of(ChannelsLast(FrameGraph(network))), source_of(SetGraph(network))

    def summary(silhouettes: Array) -> Array:
        return np.asarray(np.max([per_frame.run(one)["maps"] for one in silhouettes], axis=0))

    summaries = np.stack([summary(_inputs(spread(walk, 8))) for walk in chosen[:SETS]])
    contents = Contents(
        "gait", request.training, {"stages": STAGES_VERSION, "height": shape.height}
    )
    contents.add("embed", per_frame, make_variants(per_frame, frames, request.aims, remark), drawn)
    heads = make_variants(head, summaries, Aims("float"), remark)  # it runs once for a walk
    contents.add("head", head, heads, summary(drawn)[None])
    contents.files |= files
    contents.files[WEIGHTS_FILE] = weights_of(network, shape=msgspec.json.encode(shape).decode())
    return publish(contents, out, _validation(request.held_out, reading))


def export_weights(
    request: embedding.Request, reading: Reading, out: Path, remark: Remark
) -> Published:
    network = load_network(Path(request.model))
    typical, held_out = (
        list(read_walks(folder, reading, network.shape.height, remark).values()) if folder else []
        for folder in (request.calibration, request.validation)
    )
    if not typical:
        raise ExportError(f"{request.calibration} has nobody with two usable walks.")
    own = Request(request.training, typical, held_out, request.aims)
    return export(network, own, reading, out, remark, {})


def load_network(path: Path) -> GaitNetwork:
    with attempting(f"read {path} as a gait network's weights"), safe_open(path, "pt") as file:
        weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        shape = msgspec.json.decode(file.metadata()["shape"], type=Shape)
        network = GaitNetwork(shape, len(weights["centres"]))
        network.load_state_dict(weights)
    return network.eval()


def _inputs(silhouettes: Array) -> Array:
    return silhouettes[..., None].astype(np.float32)


def _validation(people: Sequence[Walks], reading: Reading) -> Validation | None:
    walks = {
        Item(Clip(Path(), ()), f"{person}/{number}", str(person), True, True): walk
        for person, own in enumerate(people)
        for number, walk in enumerate(some_of(own, VALIDATED_WALKS))
    }

    def acquire(pipeline: Pipeline, item: Item) -> Acquired:
        template = pipeline.modality.encode(Sample({"silhouettes": walks[item]}))
        return Acquired(item, template if isinstance(template, Template) else None)

    return Validation("the held-out walks", list(walks), reading, False, acquire) if walks else None

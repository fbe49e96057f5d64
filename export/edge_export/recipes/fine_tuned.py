"""The shipped palm model, with its descriptor trained further on a site's own palms."""

from pathlib import Path

import numpy as np
from safetensors.torch import load_file

from edge_export.convert.bundles import Contents
from edge_export.convert.source import Remark
from edge_export.networks import palm as networks
from edge_export.recipes import palm
from edge_export.training.crops import Crops
from edge_export.training.loop import Run, Task, one_cycle, train
from edge_export.training.palm_losses import descriptor_losses
from edge_export.training.people import People
from edge_export.training.real_pairs import RealCrops, aligned_pairs
from edge_runtime.domain.settings import Settings
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.manifest import Training
from edge_runtime.modalities.enhance import ENHANCEMENTS
from edge_runtime.pipeline import Pipeline

# What the shipped bundle's `embed` graph was quantised from.
SHIPPED_WEIGHTS = Path(networks.__file__).with_name("descriptor.safetensors")
STEPS = 1000
PEAK_RATE = 4e-4  # a tenth of the first training's
SYNTHETIC_PALMS = 500


def shipped_descriptor() -> networks.Descriptor:
    network = networks.Descriptor()
    network.load_state_dict(load_file(SHIPPED_WEIGHTS))
    return network.eval()


def build(people: People, effort: float, run: Run, command: str, remark: Remark) -> Contents:
    shipped = Bundle.shipped("palm")
    assert shipped
    recipe = palm.Recipe(str(shipped.manifest.preprocessing["enhancement"]), effort)
    enhance, rng = ENHANCEMENTS[recipe.enhancement], np.random.default_rng(run.seed)
    pipeline = Pipeline.load(shipped, Settings())
    palms = recipe.scaled(SYNTHETIC_PALMS)
    crops = RealCrops(rng, aligned_pairs(people.training, pipeline), palms, enhance)
    others = RealCrops(rng, aligned_pairs(people.held_out, pipeline), 8, enhance, synthetic_share=0)
    task = Task(
        "embed",
        shipped_descriptor(),
        lambda rng: crops.batch(rng, palm.PAIRS),
        descriptor_losses,
        recipe.scaled(STEPS),
        one_cycle(PEAK_RATE),
        held_out=lambda rng: others.batch(rng, 2 * palm.PAIRS),
    )
    curve = train(task, run)

    inputs = palm.typical_inputs(task.batch, rng, palm.QUANTISATION_IMAGES)
    nobody = Crops(rng, palm.DRAWN_IMAGES, enhance)
    drawn = palm.typical_inputs(lambda rng: nobody.batch(rng, palm.PAIRS), rng, palm.DRAWN_IMAGES)
    data = f"The shipped model, then synthetic hands and {people.origin}."
    contents = Contents("palm", Training(data, people.terms, command))
    contents.borrow(shipped, {"locate": "locate"})
    palm.add_networks(contents, {"embed": palm.Trained(task.network, curve, inputs, drawn)}, remark)
    return contents

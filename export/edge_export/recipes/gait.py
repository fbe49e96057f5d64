"""Train LFE-MGPA on people's walks."""

from dataclasses import replace

import torch

from edge_export.convert.bundles import Published
from edge_export.convert.source import ExportError, Remark
from edge_export.networks.gait import GaitNetwork, Shape
from edge_export.recipes.gait_bundle import Request, export
from edge_export.recipes.plan import Plan
from edge_export.samples import Reading
from edge_export.training.curve import curve_files
from edge_export.training.gait_task import Effort, finishing, gait_task
from edge_export.training.loop import train
from edge_export.training.walks import read_walks
from edge_runtime.inference.manifest import Training

CHANNELS = 64  # of the first stage, at --width 1
# The width, and the effort. One core manages the first in under two hours; the second's batches
# are the paper's.
DEFAULTS = {"cpu": (0.5, Effort(27_000, (8, 4), 6)), "cuda": (1, Effort(30_000, (8, 16), 30))}
HELD_OUT_SHARE = 0.2
FEWEST_PEOPLE = 2  # on either side of the split
HEIGHTS = (64, 128)


def carry_out(plan: Plan, reading: Reading, remark: Remark) -> Published:
    """The people who are held out are the last by name, as in the CASIA-B protocol."""
    assert plan.folder
    shape, effort = _settled(plan)
    people = list(read_walks(plan.folder, reading, shape.height, remark).values())
    count = plan.options["held_out"] or max(FEWEST_PEOPLE, round(HELD_OUT_SHARE * len(people)))
    if len(people) < count + FEWEST_PEOPLE:
        raise ExportError(
            f"{len(people)} people have two usable walks or more. It takes "
            f"{count + FEWEST_PEOPLE}: {FEWEST_PEOPLE} to train on, and {count} to hold out."
        )
    training, held_out = people[:-count], people[-count:]
    origin = f"{len(training)} people of {plan.folder.resolve().name}, with {count} others held out"
    data = (walk.tobytes() for walks in training for walk in walks.values())
    with plan.resumable(data, remark) as run:
        remark(f"Training on {origin}, for {effort.steps:,} steps ({run.device}).")
        torch.manual_seed(run.seed)
        network = GaitNetwork(shape, len(training))
        task = gait_task(network, training, held_out, effort)
        curves = {one.name: train(one, run) for one in (task, finishing(task, training, effort))}
        terms = "It was fitted to real people's walks: their consent and terms apply to it."
        request = Request(Training(f"{origin}.", terms, plan.command), training, held_out)
        files = curve_files(curves)
        if shape.pooling != "max":
            rate = curves["finishing"][-1]["held-out rank-1"]
            remark(f"Among the held-out people, {rate:.1%} of walks are nearest their own.")
        return export(network, request, reading, plan.out, remark, files)


def _settled(plan: Plan) -> tuple[Shape, Effort]:
    options, (width, effort) = plan.options, DEFAULTS[plan.device]
    if (height := options["size"] or HEIGHTS[0]) not in HEIGHTS:
        raise ExportError("A gait network's --size is 64, for 64x44, or 128, for 128x88.")
    channels = round(CHANNELS * float(options["width"] or width))
    given = {name: options[name] for name in ("steps", "batch", "frames") if options[name]}
    shape = Shape(channels, height, options["convolution"], options["pooling"], options["pipeline"])
    return shape, replace(effort, triplet=options["triplet"], **given)

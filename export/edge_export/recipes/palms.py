"""Train any of the palm networks: its data, its recipe and its bundle."""

from functools import partial

from edge_export.convert.bundles import Contents, Published, publish
from edge_export.convert.source import Remark
from edge_export.networks.palmnet import palmnet, shufflenet
from edge_export.recipes import classifier, fine_tuned, palm
from edge_export.recipes.plan import Plan
from edge_export.samples import Reading
from edge_export.training.classifying import model_input
from edge_export.training.loop import Run
from edge_export.training.people import People, from_folder, synthetic

SIZE, WIDTH = 128, 0.5  # the paper's


def carry_out(plan: Plan, reading: Reading, remark: Remark) -> Published:
    device, people = plan.device, _people(plan, reading, remark)
    data = (
        b"".join([b"identity", *(seen.picture.tobytes() for seen in own)])
        for own in (people.training if people else [])
    )
    validation = people.validation if people else None
    with plan.resumable(data, remark) as run:
        remark(f"Training on {people.origin if people else 'synthetic hands'} ({device}).")
        published = publish(_train(plan, people, run, remark), plan.out, validation)
    if validation and reading.shipped:
        rate = validation.evaluate(reading.shipped).comparisons.equal_error().mean_error
        remark(f"On {validation.name}, the shipped model has an EER of {rate:.3%}.")
    return published


def _people(plan: Plan, reading: Reading, remark: Remark) -> People | None:
    if plan.folder:
        return from_folder(plan.folder, reading, plan.seed, plan.options["held_out"], remark)
    return None if plan.network == "palm" else synthetic(plan.seed, plan.options["held_out"])


def _train(plan: Plan, people: People | None, run: Run, remark: Remark) -> Contents:
    options = plan.options
    if not people:
        recipe = palm.Recipe(options["enhance"], options["effort"])
        return palm.build(recipe, run, plan.command, remark)
    if plan.network == "palm":
        return fine_tuned.build(people, options["effort"], run, plan.command, remark)
    width = float(options["width"] or WIDTH)
    body = partial(shufflenet, width)
    if plan.network == "palmnet":
        body = partial(palmnet, width, options["blocks"], options["expansion"])
    wanted = model_input(options["size"] or SIZE, options["enhance"])
    return classifier.build(
        classifier.Recipe(body, wanted, options["epochs"]), people, run, plan.command, remark
    )

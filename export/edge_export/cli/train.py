"""edgeid train."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import click
from click.core import ParameterSource

from edge_export.cli import shared
from edge_runtime.cli import options


class Network(NamedTuple):
    modality: str
    recipe: str  # the module whose `carry_out` trains it
    with_folder: set[str]  # the options that it takes
    without_folder: set[str] | None = None


DATA = {"held_out", "cropped", "config"}
CLASSIFIER = {"enhance", "epochs", "size", "width", "held_out"}
PALMNET = CLASSIFIER | {"blocks", "expansion"}
GAIT = {"steps", "batch", "frames", "triplet", "convolution", "pooling", "pipeline"}
SUBSPACE = {"features", "dimension", "compactness"}
GENETIC = {"population", "iterations", "crossover", "elite"}
NETWORKS = {
    "palm": Network("palm", "palms", DATA | {"effort"}, {"enhance", "effort"}),
    "palmnet": Network("palm", "palms", DATA | PALMNET, PALMNET),
    "shufflenet": Network("palm", "palms", DATA | CLASSIFIER, CLASSIFIER),
    "face-wavelet": Network("face", "face_wavelet", {"kernel", "cropped", "detector"}),
    "gait": Network("gait", "gait", GAIT | {"size", "width", "held_out"}),
    "msm": Network("image-set", "subspace", SUBSPACE),
    "omsm": Network("image-set", "subspace", SUBSPACE),
    "gds": Network("image-set", "subspace", SUBSPACE),
    "ga": Network("image-set", "subspace", SUBSPACE | GENETIC),
    "texture": Network("texture", "texture", {"colour", "patterns", "weights", "distance"}),
}
SHARE = click.FloatRange(0, 1, min_open=True)


def _counts(example: str) -> Callable[[str], tuple[int, ...]]:
    def counts(text: str) -> tuple[int, ...]:
        numbers = re.split("[,/xX]", text)
        is_valid = all(re.fullmatch(r"[1-9]\d?", number) for number in numbers)
        if not is_valid or len(numbers) != len(re.split("[,x]", example)):
            raise ValueError(f"give numbers such as {example}")
        return tuple(map(int, numbers))

    return counts


def _one_of(name: str, *choices: str, help: str) -> Callable[[options.Command], options.Command]:
    """The first is the default."""
    return click.option(name, type=click.Choice(choices), default=choices[0], help=help)


@click.command(cls=shared.NeedsExtra, context_settings={"show_default": True})
@click.argument("folder", type=options.FOLDER, required=False)
@shared.out
@_one_of("--network", *NETWORKS, help="msm, omsm, gds and ga are for image sets.")
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: cuda, if present]")
@click.option("--held-out", type=click.IntRange(2), help="How many identities not to train on.")
@_one_of("--enhance", "gabor", "clahe", "retinex", help="Palms.")
@click.option(
    "--effort",
    type=click.FloatRange(0, 20, min_open=True),
    default=1.0,
    help="palm: scales the training time.",
)
@click.option("--epochs", type=click.IntRange(1), default=1500, help="palmnet and shufflenet.")
@click.option("--size", type=click.IntRange(64, 512), help="Their input's height, and gait's.")
@click.option("--width", type=click.Choice(["0.5", "1", "1.0", "2", "2.0"]), help="Likewise.")
@click.option("--blocks", type=_counts("2,4,1"), default="2,4,1", help="palmnet's stages.")
@click.option("--expansion", type=click.IntRange(1, 8), default=3, help="palmnet's blocks.")
@_one_of(
    "--kernel", "polynomial", "linear", "quadratic", "rbf", "sigmoid", help="face-wavelet's SVM."
)
@click.option("--steps", type=click.IntRange(1), help="gait. [default: by the device]")
@click.option("--batch", type=_counts("8x16"), metavar="PxK", help="gait: people x clips.")
@click.option("--frames", type=click.IntRange(1, 200), help="gait: of a clip.")
@click.option("--triplet", type=click.FloatRange(0), default=8.0, help="gait: that loss's weight.")
@_one_of("--convolution", "sconv", "fconv", "plain", help="gait.")
@_one_of("--pooling", "max", "median", "union", help="gait. Only max can be exported.")
@_one_of("--pipeline", "mgpa", "mgp", "none", help="gait.")
@click.option("--features", metavar="NAME_OR_PATH", help="Image sets: pixels, edges or a bundle.")
@click.option("--dimension", type=click.IntRange(1, 30), help="Of a set. [default: the best]")
@click.option("--compactness", type=SHARE, help="The share of a set that its subspace must hold.")
@click.option("--population", type=click.IntRange(4, 10_000), default=200, help="ga.")
@click.option("--iterations", type=click.IntRange(0, 10_000), default=200, help="ga.")
@click.option("--crossover", type=click.FloatRange(0, 1), default=0.5, help="ga.")
@click.option("--elite", type=SHARE, default=0.1, help="ga.")
@_one_of("--colour", "gray-world", "von-kries", "channels", "chromaticity", help="texture.")
@_one_of("--patterns", "2,16", "1,8", "none", help="texture: the radius and the points.")
@_one_of("--weights", "even", "barycentre", help="texture.")
@_one_of("--distance", "l1", "l2", "log-likelihood", help="texture.")
@shared.detector
@options.cropped
@click.option("--config", type=options.FILE, help="Settings with a fixed crop.")
@options.as_json
def train(
    folder: Path | None,
    out: Path,
    network: str,
    seed: int,
    device: str | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Train a model on FOLDER, or on synthetic hands.

    FOLDER has a sub-folder for each palm, person or thing. With it, the palm network is fine-tuned
    from the shipped one. If a run is interrupted, the same command resumes it.
    """
    kind = NETWORKS[network]
    if (applying := kind.with_folder if folder else kind.without_folder) is None:
        raise click.UsageError(f"--network {network} needs a FOLDER.")
    context = click.get_current_context()
    for name in chosen.keys() - applying:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            run = f"--network {network} {'with' if folder else 'without'} a FOLDER"
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to {run}.")
    shared.check_new(out)
    from edge_export.recipes.plan import Plan

    reading = shared.reading(kind.modality, *map(chosen.pop, ("config", "cropped", "detector")))
    taken = {name: chosen[name] for name in sorted(chosen.keys() & applying)}
    plan = Plan(network, folder, out, seed, taken, device)
    recipe = import_module(f"edge_export.recipes.{kind.recipe}")
    shared.report(recipe.carry_out(plan, reading, shared.remark), as_json)

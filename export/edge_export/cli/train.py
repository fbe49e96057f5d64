"""edgeid train."""

import re
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from edge_export.cli import shared
from edge_runtime.cli import options

DATA = {"held_out", "cropped", "config"}
CLASSIFIER = {"enhance", "epochs", "size", "width", "held_out"}
APPLYING = {  # the options that each kind of run takes, by its network and whether it has a folder
    ("palm", False): {"enhance", "effort"},
    ("palm", True): DATA | {"effort"},
    ("palmnet", False): CLASSIFIER | {"blocks", "expansion"},
    ("palmnet", True): DATA | CLASSIFIER | {"blocks", "expansion"},
    ("shufflenet", False): CLASSIFIER,
    ("shufflenet", True): DATA | CLASSIFIER,
    ("face-wavelet", True): {"kernel", "cropped", "detector"},
}


def _blocks(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[1-9]\d?([,/][1-9]\d?){2}", text):
        raise ValueError("give three numbers, such as 2,4,1")
    return tuple(map(int, re.split("[,/]", text)))


@click.command(cls=shared.NeedsExtra, context_settings={"show_default": True})
@click.argument("folder", type=options.FOLDER, required=False)
@shared.out
@click.option(
    "--network",
    type=click.Choice(["palm", "palmnet", "shufflenet", "face-wavelet"]),
    default="palm",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: cuda, if present]")
@click.option("--held-out", type=click.IntRange(2), help="How many identities not to train on.")
@click.option("--enhance", type=click.Choice(["gabor", "clahe", "retinex"]), default="gabor")
@click.option(
    "--effort",
    type=click.FloatRange(0, 20, min_open=True),
    default=1.0,
    help="palm: scales the training time.",
)
@click.option("--epochs", type=click.IntRange(1), default=1500, help="palmnet and shufflenet.")
@click.option("--size", type=click.IntRange(64, 512), default=128, help="Their input's side.")
@click.option("--width", type=click.Choice(["0.5", "1", "1.0", "2", "2.0"]), default="0.5")
@click.option("--blocks", type=_blocks, default="2,4,1", metavar="A,B,C", help="palmnet's stages.")
@click.option("--expansion", type=click.IntRange(1, 8), default=3, help="palmnet's blocks.")
@click.option(
    "--kernel",
    type=click.Choice(["linear", "quadratic", "polynomial", "rbf", "sigmoid"]),
    default="polynomial",
    help="face-wavelet's SVM.",
)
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

    FOLDER has a sub-folder of images for each palm or person. With it, the palm network is
    fine-tuned from the shipped one. If a run is interrupted, the same command resumes it.
    """
    if (network, bool(folder)) not in APPLYING:
        raise click.UsageError(f"--network {network} needs a FOLDER.")
    context = click.get_current_context()
    for name in chosen.keys() - APPLYING[network, bool(folder)]:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            kind = f"--network {network} {'with' if folder else 'without'} a FOLDER"
            raise click.UsageError(f"--{name.replace('_', '-')} does not apply to {kind}.")
    shared.check_new(out)
    from edge_export.recipes.training import Plan, carry_out

    modality = "face" if network == "face-wavelet" else "palm"
    reading = shared.reading(modality, *map(chosen.pop, ("config", "cropped", "detector")))
    taken = {name: chosen[name] for name in sorted(chosen.keys() & APPLYING[network, bool(folder)])}
    plan = Plan(network, folder, seed, taken)
    shared.report(carry_out(plan, reading, out, device, shared.remark), as_json)

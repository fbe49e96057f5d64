"""The commands that this package adds to `edgeid`. It imports PyTorch only when one is run."""

import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import click

from edge_runtime.domain.errors import EdgeIdError

NEEDED = ("torch", "litert_torch", "onnx", "onnxruntime", "onnxscript")


@click.command()
@click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="The new bundle's folder."
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, show_default=True)
@click.option(
    "--enhance",
    type=click.Choice(["gabor", "clahe", "retinex"]),
    default="gabor",
    show_default=True,
)
@click.option(
    "--effort",
    type=click.FloatRange(0, 20, min_open=True),
    default=1.0,
    show_default=True,
    help="Scales the training time.",
)
def train(out: Path, seed: int, enhance: str, effort: float) -> None:
    """Train the palm model on synthetic hands.

    If it is interrupted, the same command resumes it.
    """
    if not all(map(find_spec, NEEDED)):
        raise EdgeIdError(
            'Training needs the "export" extra. In the checkout: pip install ".[export]"'
        )
    if out.exists():
        raise EdgeIdError(f"{out} exists already. Choose another folder.")
    from edge_export.recipes.palm import Recipe, build

    with redirect_stdout(sys.stderr):  # the converters' chatter
        bundle = build(Recipe(seed, enhance, effort), out)
    click.echo(f"Wrote {out} ({bundle.fingerprint}). It needs a calibration to decide matches:")
    click.echo(f"  edgeid evaluate FOLDER --model {out} --calibrate")

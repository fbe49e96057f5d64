"""What `train` and `export` have in common."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge_runtime.cli.output import say, say_json, say_table
from edge_runtime.domain.errors import EdgeIdError

if TYPE_CHECKING:
    from edge_export.convert.bundles import Published
    from edge_export.samples import Reading

NEEDED = ("torch", "litert_torch", "onnxruntime", "onnxscript", "matplotlib", "sklearn", "pywt")
NAMED_LAYERS = 5

out = click.option(
    "--out", type=click.Path(path_type=Path), required=True, help="The new bundle's folder."
)
detector = click.option(
    "--detector",
    type=click.Path(path_type=Path, exists=True),
    envvar="EDGEID_DETECTOR",
    help="For faces: YuNet's file or folder. [default: from the Hugging Face hub]",
)


class NeedsExtra(click.Command):
    """Says how to install what is missing, before it asks for any argument."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ({*args} & {*ctx.help_option_names} or all(map(find_spec, NEEDED))):
            raise EdgeIdError(
                f'edgeid {self.name} needs the "export" extra. In the checkout of edgeid, on a '
                'workstation: pip install ".[export]"'
            )
        return super().parse_args(ctx, args)


def remark(text: str) -> None:
    say(text, err=True)


def check_new(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise EdgeIdError(f"{folder} exists already. Choose another folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)


def reading(
    modality: str,
    config: Path | None,
    cropped: bool,
    detector: Path | None,
    framing: str = "arcface",
) -> "Reading":
    from edge_export.samples import Reading
    from edge_runtime.cli.output import progress
    from edge_runtime.domain.config import load_settings
    from edge_runtime.domain.settings import Settings

    settings = load_settings(config.parent, config) if config else Settings()
    return Reading(modality, settings, cropped, progress, detector, framing)


def report(published: "Published", as_json: bool) -> None:
    bundle, errors = published.bundle, published.errors
    rates, baseline = (errors.equal_error, errors.in_float) if errors else ({}, None)
    table = [["File", "Mean cosine", "Worst", "Size", "Time", "EER" if errors else ""]]
    notes = []
    for role, variants in published.variants.items():
        for variant in variants:
            file, kept = f"{role}.{variant.name}", variant.float_layers
            mean, worst = float(variant.cosines.mean()), float(variant.cosines.min())
            rate = rates.get(variant.name) if role == "embed" else None
            change = None if rate is None or baseline is None else rate - baseline
            if as_json:
                say_json({
                    "file": file,
                    "mean_cosine": mean,
                    "worst_cosine": worst,
                    "bytes": len(variant.content),
                    "milliseconds": variant.milliseconds,
                    "eer": rate,
                    "eer_change": change,
                    "float_layers": list(kept),
                })  # fmt: skip
            size, time = f"{len(variant.content) / 1e6:.2f} MB", f"{variant.milliseconds:.2f} ms"
            table.append([file, f"{mean:.5f}", f"{worst:.5f}", size, time, _eer(rate, change)])
            if kept:
                more = ", ..." * (len(kept) > NAMED_LAYERS)
                notes.append(
                    f"{file} keeps {len(kept)} in float: {', '.join(kept[:NAMED_LAYERS])}{more}"
                )
    if published.variants and not as_json:
        say_table(table)
    for note in notes:
        remark(note)
    remark(f"Wrote {bundle.folder} ({bundle.fingerprint}).")
    if not bundle.manifest.calibration:
        remark("It has no score calibration: it can be evaluated, but cannot decide a match.")
        remark(f"To fit one: edgeid evaluate FOLDER --model {bundle.folder} --calibrate")
        remark("Or make it again, with 40 identities or more as --held-out or --validation.")


def _eer(rate: float | None, change: float | None) -> str:
    if rate is None:
        return ""
    return f"{rate:.3%}" + ("" if change is None else f" ({100 * change:+.3f})")

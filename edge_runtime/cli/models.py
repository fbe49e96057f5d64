"""edgeid models."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from edge_runtime.catalogue import Catalogue
from edge_runtime.cli import options
from edge_runtime.cli.output import progress, say, say_json, say_table
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.home import find_home
from edge_runtime.inference.bundle import Bundle
from edge_runtime.inference.self_test import Trial
from edge_runtime.operations import models as operations


@click.group()
def models() -> None:
    """List, install, change and remove models."""


@models.command("list")
@options.home
@options.as_json
def list_(home: Path | None, as_json: bool) -> None:
    """List the shipped and the installed models."""
    rows = Catalogue(find_home(home)).listing()
    if as_json:
        for row in rows:
            say_json(row)
        return
    table = [("Name", "Modality", "Fingerprint", "Runs as", "State")]
    for row in rows:
        state = [word for word in ("active", "shipped", "declined") if row[word]]
        state += [] if row["calibrated"] else ["not calibrated"]
        columns = (str(row[key] or "-") for key in ("name", "modality", "fingerprint", "variant"))
        table.append((*columns, ", ".join(state)))  # type: ignore[arg-type]
    say_table(table)
    for row in rows:
        if row["declined"]:
            say(
                f"To see whom {row['name']} would shut out: edgeid models use {row['name']}",
                err=True,
            )


@models.command()
@click.argument("bundle", type=options.FOLDER)
@click.option("--name", help="What to call it. [default: the folder's name]")
@options.home
@options.as_json
def add(bundle: Path, name: str | None, home: Path | None, as_json: bool) -> None:
    """Check a bundle, time its variants, and install it with the fastest that is right."""
    catalogue = Catalogue(find_home(home))
    name, trials = catalogue.add(Bundle.load(bundle), name)
    installed = catalogue.shelf.get(name)
    if as_json:
        [fields] = (row for row in catalogue.listing() if row["name"] == name)
        say_json(fields | {"trials": [asdict(trial) for trial in trials]})
        return
    rows = [_trial_row(trial, installed) for trial in trials]
    say_table([("Graph", "Variant", "Cosine", "Time", ""), *rows])
    say(f"Installed {name}. To change to it: edgeid models use {name}")


@models.command()
@click.argument("model", metavar="NAME_OR_PATH")
@click.option("--force", is_flag=True, help="Go on even if some people would stop matching.")
@options.home
@options.config
@options.as_json
def use(model: str, force: bool, home: Path | None, config: Path | None, as_json: bool) -> None:
    """Rebuild everyone's templates with this model, and change to it.

    Recognition goes on meanwhile. A modality's name, such as palm, stands for its shipped model.
    """
    catalogue = Catalogue(find_home(home))
    settings = load_settings(catalogue.home, config)
    bundle = catalogue.find(model)
    change = operations.use(catalogue, bundle, settings, force=force, progress=progress)
    if as_json:
        say_json(asdict(change))
        return
    say(f"The {change.modality} model is now {change.name}. Samples read: {change.rebuilt:,}.")
    if change.lost:
        say(f"These people must enrol again, with --replace: {', '.join(change.lost)}.")
    if change.previous not in (None, change.name):
        say(f"To go back: edgeid models use {change.previous}")


@models.command()
@click.argument("name")
@options.yes
@options.home
@options.as_json
def remove(name: str, yes: bool, home: Path | None, as_json: bool) -> None:
    """Remove an installed model that is not in use. Nobody's enrolment is touched."""
    if not yes and sys.stdin.isatty():
        click.confirm(f"Remove this home's copy of {name}?", abort=True, err=True)
    operations.remove(Catalogue(find_home(home)), name)
    if as_json:
        say_json({"name": name, "removed": True})
    else:
        say(f"Removed {name}.")


def _trial_row(trial: Trial, installed: Bundle) -> tuple[str, ...]:
    is_chosen = trial.variant == next(iter(installed.manifest.graphs[trial.role]))
    return (
        trial.role,
        trial.variant,
        "" if trial.cosine is None else f"{trial.cosine:.4f}",
        "" if trial.milliseconds is None else f"{trial.milliseconds:.2f} ms",
        trial.problem or ("chosen" if is_chosen else ""),
    )

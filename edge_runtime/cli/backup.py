"""edgeid backup, and edgeid restore."""

import os
from dataclasses import asdict
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import say, say_json
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.errors import BackupError
from edge_runtime.domain.home import find_home
from edge_runtime.domain.people import headcount
from edge_runtime.operations import backup as operations
from edge_runtime.operations.backup import Summary
from edge_runtime.store.database import STORE_FILE


@click.command()
@click.argument("file", type=options.FILE, required=False)
@click.option("--nightly", is_flag=True, help="Add one to the folder in the settings, if any.")
@options.yes
@options.home
@options.as_json
def backup(file: Path | None, nightly: bool, yes: bool, home: Path | None, as_json: bool) -> None:
    """Write the store, the settings and the models to one encrypted FILE.

    The terminal goes on running. EDGEID_PASSPHRASE stands in for the prompt.
    """
    if nightly == bool(file):
        raise click.UsageError("Give FILE, or --nightly.")
    folder = find_home(home)
    if file:
        if file.resolve().is_relative_to(folder.resolve()):
            raise BackupError(f"A backup in {folder} would be lost with it. Choose another place.")
        if not file.parent.is_dir():
            raise BackupError(f"{file.parent} is no folder.")
        if file.exists() and not yes:
            click.confirm(f"Replace {file}?", abort=True, err=True)
        summary = operations.back_up(folder, file, _passphrase(twice=True))
    elif settings := load_settings(folder).backup:
        file, summary = operations.back_up_nightly(folder, settings)
    else:
        say("No nightly backup is set up. Run: edgeid setup", err=True)
        return
    if as_json:
        say_json({"file": str(file)} | asdict(summary))
    else:
        say(f"Backed up {headcount(summary.people)} to {file}. It opens only with the passphrase.")


@click.command()
@click.argument("file", type=options.FILE)
@options.yes
@options.home
@options.as_json
def restore(file: Path, yes: bool, home: Path | None, as_json: bool) -> None:
    """Replace the store, the settings and the models with those in a backup."""
    folder = find_home(home)

    def confirm(summary: Summary) -> None:
        made = f"{summary.made[:10]} at {summary.made[11:16]} UTC"
        say(f"This backup was made on {made}, and holds {headcount(summary.people)}.", err=True)
        say("Anyone removed or suspended since then will be let in again.", err=True)
        say("A terminal in a site lets nobody in until it has heard of those changes.", err=True)
        if (folder / STORE_FILE).exists():
            say(f"All that is now in {folder / STORE_FILE} will be lost.", err=True)
        if not yes:
            click.confirm("Restore it?", abort=True, err=True)

    summary = operations.restore(folder, file, _passphrase(twice=False), confirm)
    if as_json:
        say_json(asdict(summary))
    else:
        say("Restored. If this door is wired differently, run edgeid setup before you start it.")


def _passphrase(*, twice: bool) -> str:
    return os.environ.get("EDGEID_PASSPHRASE") or str(
        click.prompt("Passphrase", hide_input=True, confirmation_prompt=twice, err=True)
    )

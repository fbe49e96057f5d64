"""edgeid console."""

from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import say
from edge_runtime.cli.stores import database_in
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.home import find_home
from edge_runtime.door.console import listen


@click.command()
@options.models
@options.home
@options.cropped
@options.config
def console(home: Path | None, models: tuple[str, ...], cropped: bool, config: Path | None) -> None:
    """Serve the console and the HTTP API, with no camera and no door.

    A running terminal serves them by itself.
    """
    from edge_runtime.web.office import Office
    from edge_runtime.web.process import serve

    folder = find_home(home)
    settings = load_settings(folder, config)
    with database_in(home):
        listener = listen(settings.console)
    with listener:
        say(f"The console is at {settings.console.url}", err=True)
        serve(Office(folder, settings, models, cropped), listener)

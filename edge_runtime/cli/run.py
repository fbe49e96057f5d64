"""edgeid run, and edgeid lock."""

import sys
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.home import find_home
from edge_runtime.domain.settings import SIMULATED_CAMERA, is_camera
from edge_runtime.door import systemd
from edge_runtime.door.messages import Orders
from edge_runtime.door.process import run_terminal


@click.command()
@options.source
@click.option("--quiet", is_flag=True, help="Print no decisions. The audit log still has them.")
@options.models
@options.home
@options.cropped
@options.config
@options.as_json
def run(
    source: str | None,
    quiet: bool,
    home: Path | None,
    models: tuple[str, ...],
    cropped: bool,
    config: Path | None,
    as_json: bool,
) -> None:
    """Watch a source, answer each hand that is presented, and work the door if there is one.

    It ends with Ctrl-C, or when a recording ends. A recording drives no real output.
    """

    def read_orders() -> Orders:
        folder = find_home(home)
        settings = load_settings(folder, config)
        chosen = source or settings.camera.source
        is_live = is_camera(chosen) or chosen == SIMULATED_CAMERA
        return Orders(
            *(
                str(folder),
                settings,
                chosen,
                models or settings.matching.models,
                cropped,
                as_json,
                quiet,
                is_live,
            ),
            drives_outputs=is_camera(chosen) or settings.camera.recordings_drive_outputs,
            perseveres=is_live and (settings.has_door or systemd.is_supervised()),
        )

    sys.exit(run_terminal(read_orders))


@click.command()
@options.home
@options.config
def lock(home: Path | None, config: Path | None) -> None:
    """Drive the relay, the lamp and the lights inactive. systemd does this after any stop."""
    systemd.make_safe(systemd.claimed() or load_settings(find_home(home), config))

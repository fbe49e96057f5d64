"""The command group. A command's module is imported only when that command is called."""

import os
from importlib import import_module
from typing import Any

import click

from edge_runtime.domain.errors import EdgeIdError

COMMANDS = {
    "demo": ("demo", "See it work, on synthetic hands."),
    "enroll": ("enroll", "Enrol a person from images, a video or the camera."),
    "identify": ("identify", "Say who is in each image, if anyone."),
    "verify": ("identify", "Check that each image is of the named person."),
    "people": ("people", "Manage people, and what lets them in."),
    "groups": ("groups", "Manage the groups that may pass."),
    "schedules": ("schedules", "Manage the groups' weekly schedules."),
    "holidays": ("schedules", "Manage the days on which schedules rest."),
    "setup": ("setup", "Set up the camera, the door, the time zone and the backup."),
    "run": ("run", "Watch a camera or a recording, and work the door."),
    "status": ("status", "Show the running terminal's state."),
    "doctor": ("status", "Check the terminal, and say how to mend it."),
    "unlock": ("status", "Unlock the door once."),
    "lockdown": ("status", "Refuse everyone, or end that."),
    "lock": ("run", "Make a stopped terminal's outputs safe."),
    "admins": ("accounts", "Manage who can log in to the console."),
    "tokens": ("accounts", "Manage the HTTP API's tokens."),
    "console": ("console", "Serve the console and the API with no camera."),
    "site": ("site", "Share people between several doors."),
    "events": ("events", "Show, follow or export the audit log."),
    "clock": ("clock", "Show or set the time."),
    "backup": ("backup", "Write everything to one encrypted file."),
    "restore": ("backup", "Bring a backup up on this device."),
    "models": ("models", "List, install, change and remove models."),
    "evaluate": ("evaluate", "Measure error rates on labelled images."),
    "bench": ("bench", "Time each stage on this machine."),
}
PLUGINS = "edgeid.commands"


class Failure(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *_plugins()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in COMMANDS:
            command = getattr(import_module(f"{__package__}.{COMMANDS[cmd_name][0]}"), cmd_name)
        elif plugin := _plugins().get(cmd_name):
            command = plugin.load()
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = [(name, summary) for name, (_, summary) in COMMANDS.items()]
        rows += [
            (name, plugin.load().get_short_help_str(70)) for name, plugin in _plugins().items()
        ]
        with formatter.section("Commands"):
            formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EdgeIdError as error:
            raise Failure(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except OSError as error:
            cause = f"{error.filename or 'edgeid'}: {error.strerror or error}."
            raise Failure(cause) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="edgeid")
def main() -> None:
    """Offline palm-vein recognition. Start with: edgeid demo"""


def start() -> None:
    # The arrays here are too small for thread pools, which would only cost time and memory.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")  # failures are reported in our own words
    main(prog_name="edgeid")


def _plugins() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {plugin.name: plugin for plugin in entry_points(group=PLUGINS)}

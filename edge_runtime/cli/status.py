"""edgeid status, unlock, lockdown and doctor."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import say, say_json, say_table
from edge_runtime.cli.stores import rules_in
from edge_runtime.doctor import CHECKS, State, examine
from edge_runtime.domain.author import author
from edge_runtime.domain.errors import ServiceError
from edge_runtime.domain.home import find_home
from edge_runtime.operations.rules import lock_down
from edge_runtime.service.api import Client

COLOURS = {State.OK: "green", State.NOTE: "yellow", State.FAULT: "red", State.SKIPPED: None}


@click.command()
@options.home
@options.as_json
def status(home: Path | None, as_json: bool) -> None:
    """Show the running terminal's state. Exits with 1 if it has a fault."""
    with _terminal(home) as terminal:
        state = terminal.ask("status")
    if as_json:
        say_json(state)
    else:
        rows = [("Camera", f"{state['source']}, {state['frames_per_second']:.0f} frames a second")]
        if door := state["door"]:
            words = ["open" if door["is_open"] else "closed"]
            words += ["unlocked" if door["is_unlocked"] else "locked", *door["alarms"]]
            rows.append(("Door", ", ".join(words)))
        say_table(rows + [("Fault", f"{part}: {what}") for part, what in state["faults"].items()])
    sys.exit(bool(state["faults"]))


@click.command()
@options.home
def unlock(home: Path | None) -> None:
    """Unlock the running terminal's door once, in your name."""
    with _terminal(home) as terminal:
        terminal.ask("unlock", author=author())
    say("Unlocked.")


@click.command()
@click.option("--end", is_flag=True, help="Let people in again.")
@options.home
def lockdown(end: bool, home: Path | None) -> None:
    """Refuse every palm and card. The exit button and the fire input still unlock."""
    with rules_in(home) as rules:
        lock_down(rules, not end)
    say("The lockdown is over." if end else "Locked down. To end it: edgeid lockdown --end")


@click.command()
@click.argument("checks", nargs=-1, type=click.Choice(list(CHECKS)), metavar="[CHECK]...")
@options.home
@options.config
@options.as_json
def doctor(checks: Sequence[str], home: Path | None, config: Path | None, as_json: bool) -> None:
    """Check the terminal, and say how to mend what is wrong. Exits with 1 if there is a fault.

    For the lamp's check, hold a hand or a sheet of paper before the camera.
    """
    is_faulty = False
    for check, finding in examine(find_home(home), config, checks or list(CHECKS)):
        is_faulty |= finding.state is State.FAULT
        if as_json:
            say_json({"check": check} | asdict(finding))
        else:
            state = click.style(f"{finding.state:<7}", COLOURS[finding.state])
            say(f"{state}  {check:<8}  {finding.text}")
            if finding.remedy:
                say(f"{'':<19}{finding.remedy}")
    sys.exit(is_faulty)


def _terminal(home: Path | None) -> Client:
    if not (client := Client.connect(folder := find_home(home))):
        raise ServiceError(f"No terminal is running on {folder}. See: systemctl status edgeid")
    return client

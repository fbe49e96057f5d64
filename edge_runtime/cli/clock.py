"""edgeid clock."""

from datetime import timedelta
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import say, say_json
from edge_runtime.cli.stores import database_in
from edge_runtime.domain.clock import Clock
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.dates import parse_moment
from edge_runtime.domain.home import find_home
from edge_runtime.operations.clock import set_clock

SHOWN = "%A %d %B %Y, %H:%M %Z"


@click.command()
@click.option("--set", "text", metavar="'YYYY-MM-DD HH:MM'", help="Set it, in the site's time.")
@click.option("--confirm", is_flag=True, help="Say that it is right as it is.")
@options.yes
@options.home
@options.config
@options.as_json
def clock(
    text: str | None,
    confirm: bool,
    yes: bool,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Show the time, and whether it is trusted. A site with no network can set it and go on."""
    folder = find_home(home)
    zone, wall = load_settings(folder, config).site.zone, Clock(folder)
    if text and (confirm or ":" not in text):
        raise click.UsageError("--set takes a date and a time of day, and no --confirm.")
    if text or confirm:
        moment = parse_moment(text) if text else wall.now()
        moment = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(zone)
        if not yes:  # a slip in the year could make retention erase people
            days = round((moment - wall.now()) / timedelta(days=1))
            jump = f", {abs(days):,} days {'on' if days > 0 else 'back'}" if days else ""
            click.confirm(f"Is it {moment:{SHOWN}}{jump}?", abort=True, err=True)
        with database_in(home) as database:
            set_clock(database, wall, moment if text else None)
    now, trusted_by = wall.now().astimezone(zone), wall.trusted_by()
    if as_json:
        say_json({"time": now.isoformat(), "trusted_by": trusted_by})
    else:
        trust = f"Kept by {trusted_by}" if trusted_by else "Not trusted: use --set or --confirm"
        say(f"{now:{SHOWN}}. {trust}.")

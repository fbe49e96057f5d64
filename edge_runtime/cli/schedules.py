"""edgeid schedules, and edgeid holidays."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click

from edge_runtime.access.schedule import Schedule
from edge_runtime.cli import options
from edge_runtime.cli.output import say, say_json, say_table
from edge_runtime.cli.stores import rules_in
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.dates import parse_date
from edge_runtime.domain.home import find_home
from edge_runtime.operations import rules as operations

on_holidays = click.option(
    "--on-holidays/--not-on-holidays", default=None, help="[default: not on holidays]"
)
first = click.argument("first", type=parse_date, metavar="DATE")
last = click.argument("last", type=parse_date, metavar="[LAST_DATE]", required=False)


@click.group()
def schedules() -> None:
    """Weekly schedules, for groups to follow."""


@schedules.command("list")
@options.home
@options.as_json
def list_(home: Path | None, as_json: bool) -> None:
    """List the schedules."""
    with rules_in(home) as rules:
        _show(rules.schedules(), home, as_json)


@schedules.command()
@click.argument("name")
@click.argument("periods", nargs=-1, required=True, metavar="PERIOD...")
@on_holidays
@options.home
@options.as_json
def add(
    name: str, periods: Sequence[str], on_holidays: bool | None, home: Path | None, as_json: bool
) -> None:
    """Make a schedule, from periods such as 'Mon-Fri 06:00-14:00' or 'Sun 22:00-06:00'."""
    with rules_in(home, create=True) as rules:
        _show([operations.add_schedule(rules, name, periods, bool(on_holidays))], home, as_json)


@schedules.command()
@click.argument("name")
@click.argument("periods", nargs=-1, metavar="[PERIOD]...")
@on_holidays
@options.home
@options.as_json
def edit(
    name: str, periods: Sequence[str], on_holidays: bool | None, home: Path | None, as_json: bool
) -> None:
    """Replace a schedule's periods, or change whether it holds on holidays."""
    with rules_in(home) as rules:
        _show([operations.edit_schedule(rules, name, periods, on_holidays)], home, as_json)


@schedules.command()
@click.argument("name")
@options.yes
@options.home
def remove(name: str, yes: bool, home: Path | None) -> None:
    """Remove a schedule that no group follows."""
    with rules_in(home) as rules:
        operations.remove_schedule(rules, name)
    say(f"Removed {name}.")


@click.group()
def holidays() -> None:
    """Days on which schedules let nobody in, unless they say otherwise."""


@holidays.command("list")
@options.home
@options.as_json
def list_holidays(home: Path | None, as_json: bool) -> None:
    """List the holidays."""
    with rules_in(home) as rules:
        for day, name in rules.holidays().items():
            if as_json:
                say_json({"date": day.isoformat(), "name": name})
            else:
                say(f"{day:%a %Y-%m-%d}  {name}".strip())


@holidays.command("add")
@first
@last
@click.option("--name", help="What to call it.")
@options.home
def add_holidays(first: date, last: date | None, name: str | None, home: Path | None) -> None:
    """Make a day, or a run of days, a holiday."""
    with rules_in(home, create=True) as rules:
        operations.add_holidays(rules, first, last or first, name)
    say(f"Holiday: {first:%a %d %B %Y}" + (f" to {last:%a %d %B %Y}." if last else "."))


@holidays.command("remove")
@first
@last
@options.home
def remove_holidays(first: date, last: date | None, home: Path | None) -> None:
    """Make a day, or a run of days, ordinary again."""
    with rules_in(home) as rules:
        operations.remove_holidays(rules, first, last or first)
    say("Removed.")


def _show(shown: list[Schedule], home: Path | None, as_json: bool) -> None:
    if as_json:
        for one in shown:
            periods = list(map(str, one.periods))
            say_json({"name": one.name, "periods": periods, "on_holidays": one.on_holidays})
    else:
        rows = [(one.name, operations.describe_schedule(one)) for one in shown]
        say_table([("Schedule", "Periods"), *rows])
    if shown and not load_settings(find_home(home)).site.time_zone:
        say("Schedules let nobody in until time_zone is set under [site].", err=True)

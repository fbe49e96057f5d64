"""edgeid groups."""

from pathlib import Path

import click
from msgspec import UNSET

from edge_runtime.access.rules import Group
from edge_runtime.cli import options
from edge_runtime.cli.output import say, say_json, say_table
from edge_runtime.cli.stores import rules_in
from edge_runtime.operations import rules as operations
from edge_runtime.store.rules import Rules

schedule = click.option("--schedule", metavar="NAME", help="When its members may pass.")
second_factor = click.option(
    "--second-factor/--no-second-factor", default=None, help="Ask for a PIN or a card too."
)
doors = click.option(
    "--door", "doors", multiple=True, metavar="TERMINAL", help="In a site: open only this door."
)


@click.group()
def groups() -> None:
    """Groups let their members in. Join one with: edgeid people edit NAME --group GROUP"""


@groups.command("list")
@options.home
@options.as_json
def list_(home: Path | None, as_json: bool) -> None:
    """List the groups."""
    with rules_in(home) as rules:
        _show(rules, rules.groups(), as_json)


@groups.command()
@click.argument("name")
@schedule
@second_factor
@doors
@options.home
@options.as_json
def add(
    name: str,
    schedule: str | None,
    second_factor: bool | None,
    doors: tuple[str, ...],
    home: Path | None,
    as_json: bool,
) -> None:
    """Make a group. With no schedule, its members may pass at any time."""
    with rules_in(home, create=True) as rules:
        _show(
            rules,
            [operations.add_group(rules, name, schedule, bool(second_factor), doors)],
            as_json,
        )


@groups.command()
@click.argument("name")
@schedule
@click.option("--always", is_flag=True, help="Follow no schedule.")
@click.option("--every-door", is_flag=True, help="Open every door of the site.")
@second_factor
@doors
@options.home
@options.as_json
def edit(
    name: str,
    schedule: str | None,
    always: bool,
    every_door: bool,
    second_factor: bool | None,
    doors: tuple[str, ...],
    home: Path | None,
    as_json: bool,
) -> None:
    """Change when and where a group may pass, and what it must show."""
    if always and schedule:
        raise click.UsageError("Give --schedule or --always, not both.")
    if every_door and doors:
        raise click.UsageError("Give --door or --every-door, not both.")
    with rules_in(home) as rules:
        group = operations.edit_group(
            rules,
            name,
            None if always else schedule or UNSET,
            second_factor,
            doors if doors or every_door else None,
        )
        _show(rules, [group], as_json)


@groups.command()
@click.argument("name")
@options.yes
@options.home
def remove(name: str, yes: bool, home: Path | None) -> None:
    """Remove a group. Its members stay enrolled."""
    with rules_in(home) as rules:
        if (count := len(rules.members(name))) and not yes:
            click.confirm(f"{name} lets {count:,} in. Remove it?", abort=True, err=True)
        operations.remove_group(rules, name)
    say(f"Removed {name}.")


def _show(rules: Rules, shown: list[Group], as_json: bool) -> None:
    sizes = {group: len(rules.members(group.name)) for group in shown}
    if as_json:
        for group, size in sizes.items():
            schedule = group.schedule.name if group.schedule else None
            fields = {"schedule": schedule, "second_factor": group.second_factor, "members": size}
            say_json({"name": group.name} | fields | {"doors": group.doors})
    else:
        rows = [(one.name, f"{sizes[one]:,}", operations.describe_group(one)) for one in shown]
        say_table([("Group", "Members", "May pass"), *rows])

"""edgeid people."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import describe, private_file, progress, say, say_json, say_table
from edge_runtime.cli.stores import people_in
from edge_runtime.domain.dates import parse_date
from edge_runtime.domain.people import Person, headcount
from edge_runtime.domain.spreadsheet import write_rows
from edge_runtime.operations import people as operations
from edge_runtime.operations.people import Edit
from edge_runtime.operations.roster import export_people, import_people
from edge_runtime.store.people import SHORTEST_ID
from edge_runtime.store.rules import Rules

NONE = "none"
ASK = "ask"


@click.group()
def people() -> None:
    """Manage people, and what lets them in. Wherever a name is asked for, an ID will do."""


def particulars(command: options.Command) -> options.Command:
    for option in (
        click.option("--namesake", is_flag=True, help="Allow a name that someone else has."),
        options.consent,
        click.option(
            "--pin",
            is_flag=False,
            flag_value=ASK,
            metavar="[DIGITS|none]",
            help="With no value it is asked for, and stays out of the shell's history.",
        ),
        click.option("--card", metavar="NUMBER|none", help="As the reader types it."),
        click.option("--valid-until", metavar="DATE|none", help="The last day."),
        click.option("--valid-from", metavar="DATE|none", help="The first day."),
        options.groups,
    ):
        command = option(command)
    return command


@people.command("list")
@options.home
@options.as_json
def list_(home: Path | None, as_json: bool) -> None:
    """List everyone."""
    with people_in(home) as stored:
        everyone = stored.all()
    if as_json:
        for person in everyone:
            say_json(asdict(person))
    elif everyone:
        rows = [
            (one.id[:SHORTEST_ID], one.name, one.enrolled[:10], describe(one), _access(one))
            for one in everyone
        ]
        say_table([("ID", "Name", "Enrolled", "Recognised by", "Access"), *rows])
    else:
        say("Nobody is enrolled.", err=True)


@people.command()
@click.argument("name")
@click.option("--all", "is_whole", is_flag=True, help="All that is held about them, as JSON.")
@options.home
@options.as_json
def show(name: str, is_whole: bool, home: Path | None, as_json: bool) -> None:
    """Show one person."""
    with people_in(home) as stored:
        if is_whole:
            say_json(operations.dossier(stored, name))
        else:
            _show(stored.one(name), as_json)


@people.command()
@click.argument("name")
@particulars
@options.home
@options.as_json
def add(name: str, namesake: bool, home: Path | None, as_json: bool, **given: Any) -> None:
    """Add someone who has no palm enrolled: a card holder, or someone to enrol later."""
    wishes = replace(_edit(given), groups=given["groups"])
    with people_in(home, create=True) as stored:
        _show(operations.add(stored, name, wishes, namesake=namesake), as_json)


@people.command()
@click.argument("name")
@click.option("--name", "new_name", help="A new name.")
@particulars
@click.option("--leave", multiple=True, metavar="GROUP", help="A group to leave.")
@click.option("--suspend/--resume", "suspended", default=None, help="Refuse them for now, or not.")
@click.option("--duress", metavar="left|right|ID|none", help="The palm that raises a silent alarm.")
@options.home
@options.as_json
def edit(
    name: str, leave: Sequence[str], namesake: bool, home: Path | None, as_json: bool, **given: Any
) -> None:
    """Change a person's name, groups, dates, card or PIN, or suspend them."""
    if not leave and all(value in (None, ()) for value in given.values()):
        raise click.UsageError("Say what to change.")
    wishes = _edit(given)
    with people_in(home) as stored, stored.database.transaction():
        person = stored.one(name)
        left = {Rules(stored.database).group(group).name for group in leave}
        groups = (*(group for group in person.groups if group not in left), *given["groups"])
        person = operations.edit(
            stored, person.id, replace(wishes, groups=groups), namesake=namesake
        )
    _show(person, as_json)


@people.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@options.yes
@options.home
@options.as_json
def remove(names: Sequence[str], yes: bool, home: Path | None, as_json: bool) -> None:
    """Erase people, with their samples and templates. This cannot be undone."""
    with people_in(home) as stored:
        leaving = [stored.one(name) for name in names]
        if not yes:
            who = ", ".join(person.name for person in leaving)
            click.confirm(f"Erase {who} for good?", abort=True, err=True)
        for person in operations.erase(stored, [person.id for person in leaving]):
            if as_json:
                say_json({"id": person.id, "name": person.name, "removed": True})
            else:
                say(f"Removed {person.name}.")


@people.command("import")
@click.argument("file", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@options.yes
@options.home
@options.as_json
def import_(file: Path, dry_run: bool, yes: bool, home: Path | None, as_json: bool) -> None:
    """Add and update people from a CSV file, all or nothing. Nobody is removed."""
    with people_in(home, create=not dry_run) as stored, file.open("rb") as content:
        done = import_people(stored, str(file), content, dry_run=dry_run, progress=progress)
    if done.ignored_columns:
        say(f"Passed over these columns: {', '.join(done.ignored_columns)}.", err=True)
    if as_json:
        say_json(asdict(done))
    else:
        for change in done.changes * dry_run:
            say(f"Row {change.row}: {change.name}: {change.what}")
        counts = f"{done.added:,} added, {done.changed:,} changed, {done.unchanged:,} unchanged."
        say(f"Nothing was stored. It would be: {counts}" if dry_run else counts)


@people.command()
@click.argument("file", type=options.FILE, required=False)
@options.home
def export(file: Path | None, home: Path | None) -> None:
    """Write everyone to a CSV file, or to the screen. It holds no palm and no PIN."""
    with people_in(home) as stored, private_file(file, "utf-8-sig") as output:
        write_rows(output, rows := export_people(stored))
    say(f"Exported {headcount(len(rows) - 1)}.", err=True)


def _edit(given: dict[str, Any]) -> Edit:
    if given["pin"] == ASK:
        given["pin"] = click.prompt("PIN", hide_input=True, confirmation_prompt=True, err=True)
    clearable: dict[str, Callable[[str], Any]] = {
        "valid_from": parse_date,
        "valid_until": parse_date,
    }
    clearable |= dict.fromkeys(["card", "pin", "duress"], str.lower)
    wishes = {
        field: None if text.lower() == NONE else read(text)
        for field, read in clearable.items()
        if (text := given.get(field)) is not None
    }
    plain = {"name": "new_name", "suspended": "suspended", "consent": "consent"}
    wishes |= {field: given[key] for field, key in plain.items() if given.get(key) is not None}
    return Edit(**wishes)  # type: ignore[arg-type]


def _access(person: Person) -> str:
    limits = [f"from {person.valid_from}"] * bool(person.valid_from)
    limits += [f"until {person.valid_until}"] * bool(person.valid_until)
    groups = ", ".join(person.groups) or "in no group"
    return "; ".join([*["SUSPENDED"] * person.suspended, groups, *limits])


def _show(person: Person, as_json: bool) -> None:
    if as_json:
        say_json(asdict(person))
        return
    rows = {
        "Name": person.name,
        "ID": person.id,
        "Enrolled": person.enrolled,
        "Recognised by": describe(person),
        "Credential IDs": ", ".join(one.id[:SHORTEST_ID] for one in person.credentials),
        "Card": person.card,
        "Access": _access(person),
        "Consent": person.consent,
    }
    say_table([(label, value) for label, value in rows.items() if value])

"""edgeid people."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import describe, say, say_json, say_table
from edge_runtime.domain.settings import find_home
from edge_runtime.operations.people import erase, rename
from edge_runtime.store.database import Database
from edge_runtime.store.people import SHORTEST_ID, People


@click.group()
def people() -> None:
    """List, show, rename and remove people. Wherever a name is asked for, an ID will do."""


@people.command("list")
@options.home
@options.as_json
def list_(home: Path | None, as_json: bool) -> None:
    """List everyone."""
    with _people_in(home) as stored:
        everyone = stored.all()
    if as_json:
        for person in everyone:
            say_json(asdict(person))
    elif everyone:
        rows = [
            (one.id[:SHORTEST_ID], one.name, one.enrolled[:10], describe(one)) for one in everyone
        ]
        say_table([("ID", "Name", "Enrolled", "Recognised by"), *rows])
    else:
        say("Nobody is enrolled.", err=True)


@people.command()
@click.argument("name")
@options.home
@options.as_json
def show(name: str, home: Path | None, as_json: bool) -> None:
    """Show one person."""
    with _people_in(home) as stored:
        person = stored.one(name)
    if as_json:
        say_json(asdict(person))
    else:
        labels = "Name", "ID", "Enrolled", "Recognised by"
        say_table(
            list(
                zip(
                    labels, (person.name, person.id, person.enrolled, describe(person)), strict=True
                )
            )
        )


@people.command()
@click.argument("name")
@click.option("--name", "new_name", required=True, help="The new name.")
@click.option("--namesake", is_flag=True, help="Allow a name that someone else has.")
@options.home
@options.as_json
def edit(name: str, new_name: str, namesake: bool, home: Path | None, as_json: bool) -> None:
    """Rename a person."""
    with _people_in(home) as stored:
        person = rename(stored, name, new_name, namesake=namesake)
    if as_json:
        say_json(asdict(person))
    else:
        say(f"{name} is now {person.name}.")


@people.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
@options.yes
@options.home
@options.as_json
def remove(names: Sequence[str], yes: bool, home: Path | None, as_json: bool) -> None:
    """Erase people, with their samples and templates. This cannot be undone."""
    with _people_in(home) as stored:
        leaving = [stored.one(name) for name in names]
        if not yes:
            who = ", ".join(person.name for person in leaving)
            click.confirm(f"Erase {who} for good?", abort=True, err=True)
        for person in erase(stored, [person.id for person in leaving]):
            if as_json:
                say_json({"id": person.id, "name": person.name, "removed": True})
            else:
                say(f"Removed {person.name}.")


@contextmanager
def _people_in(home: Path | None) -> Iterator[People]:
    with closing(Database(find_home(home), create=False)) as database:
        yield People(database)

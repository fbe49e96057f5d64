"""edgeid site."""

import sys
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import private_file, say, say_json, say_table
from edge_runtime.cli.stores import database_in
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.home import find_home
from edge_runtime.store.site import Site
from edge_runtime.sync import membership, roll


@click.group()
def site() -> None:
    """Several doors: enrol once, pass everywhere. One terminal is the primary."""


@site.command()
@click.argument("name")
@click.option("--broker", required=True, metavar="HOST[:PORT]", help="As every door will reach it.")
@click.option(
    "--out",
    type=options.FOLDER,
    default="broker",
    show_default=True,
    help="The folder for the broker's certificates.",
)
@options.home
def create(name: str, broker: str, out: Path, home: Path | None) -> None:
    """Make a site, with this terminal as its primary, called NAME."""
    with database_in(home, create=True) as database:
        membership.create(database, name, broker, out)
    say(f"{name} is the primary. Give the broker the files in {out}: see docs/site.md.")


@site.command()
@click.argument("name")
@click.argument("file", type=options.FILE)
@options.home
def invite(name: str, file: Path, home: Path | None) -> None:
    """At the primary: write the FILE with which a terminal called NAME can join, once."""
    if file.exists():
        raise click.UsageError(f"{file} exists already.")
    with database_in(home) as database, database.transaction():
        invitation = membership.invite(database, name)
        with private_file(file) as output:
            output.write(invitation.decode())
    say(f"Keep {file} secret. On the new terminal: edgeid site join {file.name}", err=True)


@site.command()
@click.argument("file", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@options.home
def join(file: Path, home: Path | None) -> None:
    """Follow the primary that wrote FILE. It and the broker must be running."""
    with database_in(home, create=True) as database:
        me = membership.join(database, file)
    say(f"This terminal is {me.name}, and follows {me.address.primary_name}.")


@site.command("list")
@options.home
@options.config
@options.as_json
def list_(home: Path | None, config: Path | None, as_json: bool) -> None:
    """List the terminals. Exits with 1 if one is silent or behind, or has a problem."""
    with database_in(home) as database:
        rows = roll.standings(Site(database), load_settings(find_home(home), config).site)
    if as_json:
        for row in rows:
            say_json(asdict(row))
    else:
        cells = [(one.name, one.role, one.lag, one.heard, "; ".join(one.problems)) for one in rows]
        say_table([("Terminal", "Role", "Lag", "Contact", "Problems"), *cells])
    members = [one for one in rows if one.role == "follower"]
    is_well = all(one.is_in_touch and one.is_up_to_date for one in members)
    sys.exit(not is_well or any(one.problems for one in rows))


@site.command()
@click.argument("name")
@options.yes
@options.home
def expel(name: str, yes: bool, home: Path | None) -> None:
    """At the primary: expel a terminal or withdraw its invitation, and change the site's key."""
    if not yes:
        click.confirm(
            f"{name} will erase its people and let nobody in. Go on?", abort=True, err=True
        )
    with database_in(home) as database:
        membership.expel(database, name)
    say(f"Expelled {name}.")


@site.command()
@options.yes
@options.home
def leave(yes: bool, home: Path | None) -> None:
    """Stand alone again, with the people who are here now."""
    if not yes:
        click.confirm(
            "No change will pass to or from the other doors. Go on?", abort=True, err=True
        )
    with database_in(home) as database:
        membership.quit_site(database, erasing=False)
    say("This terminal has left the site.")


@site.command()
@options.yes
@options.home
def resume(yes: bool, home: Path | None) -> None:
    """After a restore: let people in without waiting to hear from the other terminals."""
    if not yes:
        click.confirm("Anyone removed since the backup may get in. Go on?", abort=True, err=True)
    with database_in(home) as database:
        membership.resume(database)
    say("The restored store is in use.")


@site.command()
@options.home
@options.config
def sync(home: Path | None, config: Path | None) -> None:
    """Keep in step with the site, with no camera. `edgeid run` does so by itself."""
    from edge_runtime.sync.process import keep_in_step

    with suppress(KeyboardInterrupt):
        keep_in_step(find_home(home), load_settings(find_home(home), config))
        say("This terminal has left the site, or has been expelled.", err=True)

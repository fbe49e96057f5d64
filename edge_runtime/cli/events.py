"""edgeid events."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import click

from edge_runtime.cli import options
from edge_runtime.cli.output import private_file, say
from edge_runtime.cli.stores import people_in
from edge_runtime.domain.config import load_settings
from edge_runtime.domain.events import Kind
from edge_runtime.domain.home import find_home
from edge_runtime.domain.spreadsheet import write_rows
from edge_runtime.operations.events import localised, make_filter
from edge_runtime.store import events as log
from edge_runtime.store.database import Database
from edge_runtime.store.events import Filter, Row
from edge_runtime.store.people import SHORTEST_ID

USUAL_LAST = 50
FOLLOW_SECONDS = 0.2
KINDS = [kind.replace(" ", "-") for kind in Kind]


@click.command()
@click.option("--person", metavar="NAME", help="Only this person's. An erased one's ID will do.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    type=click.Choice(KINDS, case_sensitive=False),
    metavar="KIND",
    help=f"Only these: {', '.join(KINDS)}.",
)
@click.option("--since", metavar="WHEN", help="A date, a date and time, or an age: 30m, 12h, 7d.")
@click.option("--until", metavar="WHEN", help="A date alone takes in all of that day.")
@click.option("--last", type=click.IntRange(0), metavar="N", help="Only the latest N.")
@click.option("-f", "--follow", is_flag=True, help="Go on showing events as they come.")
@click.option("--csv", "file", type=options.FILE, help="Write a CSV file; - is the screen.")
@options.home
@options.config
@options.as_json
def events(
    person: str | None,
    kinds: Sequence[str],
    since: str | None,
    until: str | None,
    last: int | None,
    follow: bool,
    file: Path | None,
    home: Path | None,
    config: Path | None,
    as_json: bool,
) -> None:
    """Show the audit log, oldest first, in the site's time.

    With no filter, the screen gets the latest 50.
    """
    if file and (follow or as_json):
        raise click.UsageError("--csv goes with neither --follow nor --json.")
    zone = load_settings(find_home(home), config).site.zone
    with people_in(home) as people, suppress(KeyboardInterrupt):
        wanted = make_filter(people, zone, kinds, person, since, until)
        if last is None and (follow or (wanted == Filter() and not (file or as_json))):
            last = USUAL_LAST
        earlier = [] if last is None else log.newest(people.database, wanted, last + 1)[last:]
        after = earlier[0].number if earlier else 0
        rows = (_follow if follow else log.read)(people.database, wanted, after)
        if file:
            with private_file(file, "utf-8-sig") as output:
                write_rows(output, chain([Row._fields], localised(rows, zone)))
        else:
            for row in rows if as_json else localised(rows, zone):
                say(json.dumps(row._asdict(), ensure_ascii=False) if as_json else _line(row))


def _follow(database: Database, wanted: Filter, after: int) -> Iterator[Row]:
    while True:
        for row in log.read(database, wanted, after):
            after = row.number
            yield row
        time.sleep(FOLLOW_SECONDS)


def _line(row: Row) -> str:
    who = row.person or (row.person_id and f"(erased, {row.person_id[:SHORTEST_ID]})")
    particulars = ": ".join(filter(None, [who, row.reason]))
    author = f" (by {row.author})" if row.author else ""
    door = f"[{row.terminal}] " if row.terminal else ""
    return f"{row.time[:19]}  {row.kind:<16}  {door}{particulars}{author}".rstrip()

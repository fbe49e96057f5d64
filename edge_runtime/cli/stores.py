"""Open the home's store for the length of a command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from edge_runtime.domain.home import find_home
from edge_runtime.store.database import Database
from edge_runtime.store.people import People
from edge_runtime.store.rules import Rules


def database_in(home: Path | None, *, create: bool = False) -> closing[Database]:
    return closing(Database(find_home(home), create=create))


@contextmanager
def people_in(home: Path | None, *, create: bool = False) -> Iterator[People]:
    with database_in(home, create=create) as database:
        yield People(database)


@contextmanager
def rules_in(home: Path | None, *, create: bool = False) -> Iterator[Rules]:
    with database_in(home, create=create) as database:
        yield Rules(database)

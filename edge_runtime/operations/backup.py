"""Back a home up to one encrypted file, and bring one up from that file."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

from edge_runtime.catalogue import Catalogue
from edge_runtime.domain.clock import Clock, stamp
from edge_runtime.domain.disk import drafting, make_private_folder, scratch_in, write_private
from edge_runtime.domain.errors import BackupError, StoreError
from edge_runtime.domain.events import Kind
from edge_runtime.domain.home import config_file, holding, key_file, passphrase_file, site_marker
from edge_runtime.domain.people import headcount
from edge_runtime.domain.settings import BackupSettings
from edge_runtime.inference.bundle import MANIFEST_FILE, Bundle
from edge_runtime.inference.shelf import NAME, Shelf
from edge_runtime.operations.people import finish_forgetting, strike_off
from edge_runtime.store.archive import Archive, copy_into, write_archive
from edge_runtime.store.connection import Connection
from edge_runtime.store.database import STORE_FILE, Database, raw_key
from edge_runtime.store.events import log
from edge_runtime.store.key import create_key, read_key
from edge_runtime.store.mirror import Mirror
from edge_runtime.store.people import People
from edge_runtime.store.site import Membership, Site

SHORTEST_PASSPHRASE = 8
CONFIG = "config.toml"
NIGHTLY = re.compile(r"edgeid-(\d{5,})-[\d-]{10}\.backup")


@dataclass(frozen=True)
class Summary:
    made: str
    people: int


def back_up(home: Path, path: Path, passphrase: str) -> Summary:
    """The file is read back whole before it takes the place of any other."""
    check_passphrase(passphrase)
    with closing(Database(home, create=False)) as database:
        finish_forgetting(database)
        with drafting(path) as draft:
            write_archive(database, draft, passphrase, stamp(Clock(home).now()), _files(home))
            with closing(Archive(draft, passphrase)) as archive:
                summary = _summary(archive)
        log(database, Kind.BACKED_UP, headcount(summary.people))
    return summary


def back_up_nightly(home: Path, settings: BackupSettings) -> tuple[Path, Summary]:
    """The files are numbered, so that a wrong clock cannot make the newest look the oldest."""
    folder = Path(settings.folder)
    if not folder.is_dir():
        raise BackupError(f"{folder} is not there. Is the memory stick plugged in and mounted?")
    if not passphrase_file(home).exists():
        raise BackupError("No passphrase is set for the nightly backup. Run: edgeid setup")
    found = {path: NIGHTLY.fullmatch(path.name) for path in folder.iterdir()}
    earlier = sorted((int(name[1]), path) for path, name in found.items() if name)
    number = earlier[-1][0] + 1 if earlier else 1
    path = folder / f"edgeid-{number:05}-{Clock(home).now():%Y-%m-%d}.backup"
    summary = back_up(home, path, passphrase_file(home).read_text().removesuffix("\n"))
    for _, old in earlier[: max(0, len(earlier) + 1 - settings.keep)]:
        old.unlink()
    return path, summary


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < SHORTEST_PASSPHRASE:
        raise BackupError(f"A passphrase needs at least {SHORTEST_PASSPHRASE} characters.")


def restore(home: Path, path: Path, passphrase: str, confirm: Callable[[Summary], None]) -> Summary:
    """Nothing is changed until the whole file has been checked and `confirm` has returned."""
    with closing(Archive(path, passphrase)) as archive, ExitStack() as stack:
        summary = _summary(archive)
        confirm(summary)
        make_private_folder(home)
        in_use = BackupError(f"The store in {home} is in use. First: sudo systemctl stop edgeid")
        stack.enter_context(holding(home, in_use))
        _settle_store(home, in_use)
        _mend_key(key_file(home))
        with drafting(home / STORE_FILE) as draft:
            _copy_store(archive, draft, home, summary)
            _restore_files(archive, home)
            for leftover in home.glob(f"{STORE_FILE}-*"):
                leftover.unlink()  # a damaged store's log must not be replayed into this one
    return summary


def _summary(archive: Archive) -> Summary:
    return Summary(archive.check(), archive.execute("SELECT count(*) FROM people")[0][0])


def _files(home: Path) -> Iterator[tuple[str, bytes]]:
    if config_file(home).exists():
        yield CONFIG, config_file(home).read_bytes()
    for name, bundle in Catalogue(home).installed().items():
        yield f"{name}/{MANIFEST_FILE}", bundle.manifest.to_json()
        yield from ((f"{name}/{file}", bundle.read(file)) for file in bundle.manifest.sha256)


def _settle_store(home: Path, in_use: BackupError) -> None:
    """A program that kept the old file open would go on admitting the old people."""
    with suppress(StoreError), closing(Database(home, create=False)) as database:
        if not database.is_alone():
            raise in_use


def _mend_key(path: Path) -> None:
    try:
        read_key(path)
    except StoreError:
        with suppress(FileNotFoundError):
            path.replace(path.with_suffix(".key.damaged"))
        create_key(path)


def _copy_store(archive: Archive, draft: Path, home: Path, summary: Summary) -> None:
    copy_into(archive, draft, raw_key(home))
    with closing(Connection(draft, raw_key(home))) as copy:
        copy.execute("DROP TABLE backup")
        copy.execute("DROP TABLE files")
    with closing(Database(home, create=False, path=draft)) as database:
        # Whoever came since the backup was made must not look long gone.
        database.execute("UPDATE people SET last_seen = NULL")
        log(database, Kind.RESTORED, f"from a backup of {summary.made}")
        if membership := Site(database).membership():
            _rejoin(database, membership, home)


def _rejoin(restored: Database, membership: Membership, home: Path) -> None:
    """What the store that is being replaced knows of removals is not lost with it."""
    site = Site(restored)
    site.update_progress(is_restored=True)
    write_private(site_marker(home), b"")
    with suppress(StoreError), closing(Database(home, create=False)) as replaced:
        if Site(replaced).membership() == membership:
            with restored.erasure():
                strike_off(People(restored), Mirror(replaced).tombstones())
                for terminal in Site(replaced).terminals():
                    site.save_terminal(terminal)
                for name in ("keys", "head"):
                    site.put(name, Site(replaced).get(name) or b"")


def _restore_files(archive: Archive, home: Path) -> None:
    shelf, config = Shelf(home), None
    with scratch_in(home) as scratch:
        for name, content in archive.files():
            model, _, file = name.partition("/")
            if name == CONFIG:
                config = content
            elif NAME.fullmatch(model) and NAME.fullmatch(file):
                (scratch / model).mkdir(exist_ok=True)
                (scratch / name).write_bytes(content)
        bundles = [Bundle.load(folder) for folder in scratch.iterdir()]
        for bundle in bundles:  # before any takes the place of one that works
            bundle.check_files()
        for bundle in bundles:
            if bundle.folder.name in shelf.names():
                shelf.remove(bundle.folder.name)
            shelf.add(bundle, bundle.folder.name)
    current = config_file(home)
    if config is not None:
        if current.exists() and current.read_bytes() != config:
            write_private(current.with_suffix(".toml.before-restore"), current.read_bytes())
        write_private(current, config)

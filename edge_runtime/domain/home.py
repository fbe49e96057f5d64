"""Where state lives. The installed service keeps its settings and secrets apart from its data."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from edge_runtime.domain.disk import opened
from edge_runtime.domain.errors import EdgeIdError

SERVICE_HOME = Path("/var/lib/edgeid")
SERVICE_SETTINGS = Path("/etc/edgeid")
OWN_FILES = {"store.db", "store.db-wal", "store.key", "config.toml", "backup.passphrase"}


def find_home(home: str | os.PathLike[str] | None = None) -> Path:
    if chosen := home or os.environ.get("EDGEID_HOME"):
        return Path(chosen).expanduser()
    return SERVICE_HOME if SERVICE_HOME.is_dir() else platformdirs.user_data_path("edgeid")


def config_file(home: Path) -> Path:
    return _settings_folder(home) / "config.toml"


def key_file(home: Path) -> Path:
    """Only root can read the service's key. systemd hands the service a copy."""
    if _is_the_services(home) and (credentials := os.environ.get("CREDENTIALS_DIRECTORY")):
        return Path(credentials, "store.key")
    return _settings_folder(home) / "store.key"


def passphrase_file(home: Path) -> Path:
    return _settings_folder(home) / "backup.passphrase"


def site_marker(home: Path) -> Path:
    """An empty file. It tells the door process, which reads no store, that there is a site."""
    return home / "site"


@contextmanager
def holding(folder: Path, refusal: EdgeIdError) -> Iterator[None]:
    """Be the only process that holds this folder, or raise `refusal`."""
    with opened(folder) as descriptor:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise refusal from None
        yield


def _settings_folder(home: Path) -> Path:
    return SERVICE_SETTINGS if _is_the_services(home) else home


def _is_the_services(home: Path) -> bool:
    return home.resolve() == SERVICE_HOME.resolve() and SERVICE_SETTINGS.is_dir()

"""Writing that a power cut cannot leave half done, and that sudo does not take from its owner."""

import fcntl
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

SCRATCH = ".edgeid-scratch-"


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden folder for a while. It is locked, so that `sweep` can tell if it was abandoned."""
    sweep([folder])
    with TemporaryDirectory(prefix=SCRATCH, dir=folder) as scratch, opened(scratch) as descriptor:
        with suppress(OSError):  # not every network drive can lock
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield Path(scratch)


def sweep(folders: Iterable[Path]) -> None:
    """Delete what killed processes left there, which may be a whole copy of the store."""
    for scratch in [one for folder in folders for one in folder.glob(f"{SCRATCH}*")]:
        with suppress(OSError), opened(scratch) as descriptor:
            if any(scratch.iterdir()):  # an empty one may be about to be locked
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(scratch)


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A path to make a file or a folder at. It becomes `target` only if all goes well."""
    with scratch_in(target.parent) as scratch:
        draft = scratch / target.name
        yield draft
        for path in (*(draft.iterdir() if draft.is_dir() else ()), draft):
            hand_over(path, target if target.exists() else target.parent)
            flush(path)
        draft.replace(target)
    flush(target.parent)


@contextmanager
def creating(target: Path) -> Iterator[Path]:
    """A private file to fill. `target` appears whole or not at all, and is never replaced."""
    with scratch_in(target.parent) as scratch:
        (draft := scratch / target.name).touch(0o600)
        yield draft
        hand_over(draft, target.parent)
        flush(draft)
        with suppress(FileExistsError):
            os.link(draft, target)
    flush(target.parent)


def write_private(path: Path, content: bytes) -> None:
    """A file that exists keeps its owner and mode."""
    with drafting(path) as draft:
        draft.write_bytes(content)
        draft.chmod(path.stat().st_mode if path.exists() else 0o600)


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        hand_over(folder, folder.parent)


def hand_over(path: Path, like: Path) -> None:
    """What root makes in the service's folder must belong to the service."""
    if os.geteuid() == 0:
        with suppress(PermissionError):  # a memory stick's file system has no owners
            os.lchown(path, like.stat().st_uid, like.stat().st_gid)


def flush(path: Path) -> None:
    with opened(path) as descriptor:
        os.fsync(descriptor)


@contextmanager
def opened(path: str | Path) -> Iterator[int]:
    """The descriptor of a file or a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)

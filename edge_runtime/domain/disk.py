"""Writing that a power cut cannot leave half done, and that sudo does not take from its owner."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def drafting(target: Path) -> Iterator[Path]:
    """A path to make a file or a folder at. It becomes `target` only if all goes well."""
    with TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        draft = Path(scratch, target.name)
        yield draft
        for path in (*(draft.iterdir() if draft.is_dir() else ()), draft):
            hand_over(path, target if target.exists() else target.parent)
            flush(path)
        draft.replace(target)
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
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

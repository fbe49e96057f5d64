"""Writing that a power cut cannot leave half done."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def drafting(folder: Path) -> Iterator[Path]:
    """An empty folder to fill. It becomes `folder`, safely on the disk, only if all goes well."""
    with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch, folder.name)
        draft.mkdir()
        yield draft
        for path in (*draft.iterdir(), draft):
            flush(path)
        draft.rename(folder)
    flush(folder.parent)


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

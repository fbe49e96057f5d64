"""Find the images and videos among a user's files."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from edge_runtime.capture.images import IMAGE_SUFFIXES
from edge_runtime.domain.errors import InputError

VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".h264", ".mjpeg"}
SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found"}


class Clip(NamedTuple):
    """One input: an image, a video, or images of one folder that make a set."""

    path: Path
    files: tuple[Path, ...]


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def media_in(folder: Path) -> list[Path]:
    """The images and videos at any depth, in natural order. Stray files are passed over."""
    found = []
    for path in _children(folder):
        if path.is_dir():
            leads_back = folder.resolve().is_relative_to(path.resolve())
            found += [] if leads_back else media_in(path)
        elif path.suffix.lower() in IMAGE_SUFFIXES | VIDEO_SUFFIXES:
            found.append(path)
    return found


def expand(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """Files as they are, and folders as their media."""
    files = []
    for path in map(Path, paths):
        if not (found := media_in(path) if path.is_dir() else [path]):
            raise InputError(f"{path} holds no images or videos.")
        files += found
    return files


def clips_of(files: Iterable[Path], *, as_sets: bool) -> list[Clip]:
    """A video stands alone. So does an image, unless those of each folder are to make a set."""
    if not as_sets:
        return [Clip(file, (file,)) for file in files]
    sets: dict[Path, list[Path]] = {}
    for file in files:
        sets.setdefault(file if is_video(file) else file.parent, []).append(file)
    return [Clip(path if len(own) > 1 else own[0], tuple(own)) for path, own in sets.items()]


def identities_in(folder: Path) -> dict[str, list[Path]]:
    """The media in each sub-folder, by the sub-folder's name."""
    identities = {path.name: media_in(path) for path in _children(folder) if path.is_dir()}
    if not any(identities.values()):
        raise InputError(f"{folder} needs a sub-folder of images for each person.")
    return identities


def _children(folder: Path) -> list[Path]:
    try:
        paths = list(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}.") from error
    shown = (path for path in paths if path.name[0] != "." and path.name not in SYSTEM_FOLDERS)
    return sorted(shown, key=_natural_order)


def _natural_order(path: Path) -> tuple[str, str]:
    """frame2 comes before frame10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()), path.name

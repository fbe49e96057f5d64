"""The configuration file, and where state lives."""

import os
import tomllib
from pathlib import Path
from typing import Annotated

import msgspec
import platformdirs

from edge_runtime.domain.errors import ConfigError
from edge_runtime.domain.modality import FixedCrop

CONFIG_FILE = "config.toml"
SERVICE_HOME = Path("/var/lib/edgeid")
LOOSEST_RATE = 0.01


class _Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class CropSettings(_Table, frozen=True):
    left: Annotated[float, msgspec.Meta(ge=0, le=1e5)]
    top: Annotated[float, msgspec.Meta(ge=0, le=1e5)]
    size: Annotated[float, msgspec.Meta(ge=32, le=1e5)]
    turn: Annotated[float, msgspec.Meta(ge=-360, le=360)] = 0


class MatchingSettings(_Table, frozen=True):
    false_match_rate: Annotated[float, msgspec.Meta(gt=0, le=LOOSEST_RATE)] | None = None


class CameraSettings(_Table, frozen=True):
    source: str = "webcam:0"


class Settings(_Table, frozen=True):
    matching: MatchingSettings = MatchingSettings()
    camera: CameraSettings = CameraSettings()
    crop: CropSettings | None = None

    @property
    def fixed_crop(self) -> FixedCrop | None:
        return FixedCrop(*msgspec.structs.astuple(self.crop)) if self.crop else None


def find_home(home: str | os.PathLike[str] | None = None) -> Path:
    if chosen := home or os.environ.get("EDGEID_HOME"):
        return Path(chosen).expanduser()
    return SERVICE_HOME if SERVICE_HOME.is_dir() else platformdirs.user_data_path("edgeid")


def load_settings(home: Path, file: str | os.PathLike[str] | None = None) -> Settings:
    """The settings in `file`, else in the home's own file, else the defaults."""
    path = Path(file or home / CONFIG_FILE)
    try:
        return msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), Settings, strict=False)
    except OSError as error:
        if file is None and isinstance(error, FileNotFoundError):
            return Settings()
        raise ConfigError(f"{path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise ConfigError(f"{path}: {error}. The settings are listed in docs/rigs.md.") from error

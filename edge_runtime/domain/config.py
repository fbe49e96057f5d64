"""Read the configuration file, and say what is wrong with it."""

import difflib
import os
import re
import tomllib
from pathlib import Path
from typing import get_args

import msgspec

from edge_runtime.domain.errors import ConfigError
from edge_runtime.domain.home import config_file
from edge_runtime.domain.settings import Settings

LONGEST = 1_000_000
CHOICES = (("door", "relay_active"), ("camera", "lamp_active"), ("access", "cards_alone"))


def load_settings(home: Path, file: str | os.PathLike[str] | None = None) -> Settings:
    """The settings in `file`, else in the home's own file, else the defaults."""
    path = Path(file or config_file(home))
    try:
        with path.open(encoding="utf-8-sig") as opened:
            if len(text := opened.read(LONGEST + 1)) > LONGEST:
                raise ConfigError(f"{path} has over {LONGEST:,} characters. Is it the settings?")
        return parse_settings(text, path)
    except OSError as error:
        if file is None and isinstance(error, FileNotFoundError):
            return Settings()
        advice = " Try it with sudo." * isinstance(error, PermissionError)
        raise ConfigError(f"{path}: {error.strerror}.{advice}") from error
    except UnicodeError as error:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def parse_settings(text: str, path: Path) -> Settings:
    try:
        tables = tomllib.loads(text)
        for table, key in CHOICES:
            if isinstance(own := tables.get(table), dict) and isinstance(own.get(key), str):
                own[key] = own[key].lower()
        return msgspec.convert(tables, Settings, strict=False)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        advice = _suggestion(str(error)) or "The settings are listed in docs/settings.md."
        raise ConfigError(f"{path}: {str(error).replace('`$.', '`')}. {advice}") from error


def _suggestion(problem: str) -> str | None:
    if not (unknown := re.search(r"unknown field `(.*?)`(?: - at `\$\.(\w+)`)?", problem)):
        return None
    word, where = unknown[1].lower().replace("-", "_"), unknown[2]
    tables = {
        field.name: (get_args(field.type) or [field.type])[0].__struct_fields__
        for field in msgspec.structs.fields(Settings)
    }
    near = {key: f"`{key}`" for key in tables[where]} if where else {t: f"[{t}]" for t in tables}
    far = {key: f"`{key}` under [{table}]" for table, keys in tables.items() for key in keys}
    for choices, cutoff in ((near, 0.9), (far, 0.9), (near, 0.8), (far, 0.8), (near, 0.5)):
        for guess in difflib.get_close_matches(word, choices, 1, cutoff):
            return f"Did you mean {choices[guess]}?"
    return None

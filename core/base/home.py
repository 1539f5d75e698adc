"""Where pathlore keeps the user's data, cache and settings."""

import os
from pathlib import Path
from typing import NamedTuple


# Not a Struct: a file hook finds its folders without importing msgspec.
class Home(NamedTuple):
    """Nothing here exists until something is written."""

    data: Path
    cache: Path
    settings_file: Path
    notes_file: Path

    @classmethod
    def from_environment(cls) -> "Home":
        if override := _path_variable("PATHLORE_HOME"):
            data, cache, config = override / "data", override / "cache", override
        else:
            from platformdirs import PlatformDirs

            folders = PlatformDirs("pathlore", appauthor=False)
            data, cache, config = folders.user_data_path, folders.user_cache_path, folders.user_config_path
        return cls(data, cache, config / "settings.toml", _path_variable("PATHLORE_DB") or data / "notes.db")


def _path_variable(name: str) -> Path | None:
    value = os.environ.get(name)
    return Path(os.path.realpath(os.path.expanduser(value))) if value else None

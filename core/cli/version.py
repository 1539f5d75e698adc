"""What `--version` reports."""

from pathlib import Path

from msgspec import Struct

import core
from core.base.git import run_git


class Version(Struct):
    version: str
    commit: str | None


def version_info() -> Version:
    """The commit comes from the wheel's record, or from git when running in a checkout."""
    package = Path(core.__file__).parent
    commit = None
    if (record := package / "commit.txt").exists():
        commit = record.read_bytes()
    elif (package.parent / ".git").exists():
        commit = run_git(package, "rev-parse", "--short", "HEAD")
    return Version(core.__version__, commit.decode().strip() if commit else None)

"""The size and checksum of each archived file. No transcript depends on it, so a damaged one is made again."""

import os
from pathlib import Path

import msgspec
from msgspec import Struct

from core.base.context import Context
from core.base.errors import UserError
from core.history.sources import archive_folder, archived_sources, scan

FORMAT = 1
MANIFEST = "manifest.json"
UNFINISHED = "unfinished"
"""This empty file exists while the manifest may be behind the files: during a run, and after one that was cut off."""


class Manifest(Struct):
    format: int
    files: dict[str, tuple[int, int]]
    """The size and CRC-32 of each, by its `entry_name`."""

    def totals(self) -> tuple[int, int]:
        """Files and bytes."""
        return len(self.files), sum(size for size, _ in self.files.values())


class _Versioned(Struct):
    format: int


def load_manifest(root: Path) -> Manifest | None:
    """None if it is damaged."""
    if not (root / MANIFEST).exists():
        return Manifest(FORMAT, {})
    data = (root / MANIFEST).read_bytes()
    try:
        if (found := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
            message = f"{root} has format {found}; this version writes {FORMAT}."
            raise UserError("archive-too-new", message, "Upgrade pathlore, then retry. The archive was not changed.")
        return msgspec.json.decode(data, type=Manifest)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


def entry_name(root: Path, path: Path | str) -> str:
    return str(path)[len(str(root)) + 1 :].replace(os.sep, "/")


def archive_totals(ctx: Context) -> tuple[int, int]:
    """Files and bytes."""
    if manifest := load_manifest(archive_folder(ctx)):
        return manifest.totals()
    files = scan(archived_sources(ctx)).files
    return len(files), sum(file.size for file in files)

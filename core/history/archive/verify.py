"""Compares the archive with its manifest."""

import os
from pathlib import Path

from msgspec import Struct

from core.base.context import Context
from core.history.archive.manifest import MANIFEST, UNFINISHED, entry_name, load_manifest
from core.history.sources import archive_folder, archived_sources, scan
from core.history.streams import checksum


class Damage(Struct):
    file: Path
    problem: str


def verify_archive(ctx: Context) -> tuple[list[Damage], list[str]]:
    """Each file that is not as it was written, and warnings. It takes no lock, so that a backup can be checked."""
    root = archive_folder(ctx)
    if not (manifest := load_manifest(root)):
        return [Damage(root / MANIFEST, "it cannot be read; `pathlore archive` records the checksums anew")], []
    damaged, grown = [], []
    for done, (name, (size, crc)) in enumerate(sorted(manifest.files.items())):
        ctx.progress("Verifying", done, len(manifest.files))
        try:
            with (root / name).open("rb") as stream:
                if (found := checksum(stream, size)) != crc:
                    damaged.append(Damage(root / name, "cut short" if found is None else "its content has changed"))
                elif extra := os.fstat(stream.fileno()).st_size - size:
                    grown.append(Damage(root / name, f"has {extra:,} more bytes than were written to it"))
        except (OSError, ValueError) as error:
            damaged.append(Damage(root / name, getattr(error, "strerror", None) or str(error)))
    listing = scan(archived_sources(ctx))
    unrecorded = [file.path for file in listing.files if entry_name(root, file.path) not in manifest.files]
    # A run that is under way, or was cut off, has appended bytes that this manifest does not know.
    if (root / UNFINISHED).exists() or load_manifest(root) != manifest:
        unrecorded, grown = unrecorded + [str(damage.file) for damage in grown], []
    warnings = [f"{path}: has no checksum yet; `pathlore archive` records one" for path in unrecorded]
    return damaged + grown, listing.warnings + warnings

"""The additive mirror. An archived file is only ever appended to: content that differs becomes `NAME.~N~` beside it."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from core.base.context import Context
from core.base.errors import UserError
from core.base.files import write_atomically
from core.history.exclusions import Exclusions, load_exclusions
from core.history.lock import exclusive
from core.history.sources import SourceFile, archive_folder, archived_sources, live_sources, scan
from core.history.streams import CHUNK, checksum, starts_with


class ArchiveReport(Struct):
    files: int = 0
    bytes: int = 0
    added: int = 0
    extended: int = 0
    versions: int = 0
    """Files that were rewritten, and are now kept both ways."""
    warnings: list[str] = []


class Manifest(Struct):
    """The size and CRC-32 of each archived file."""

    format: int = 1
    files: dict[str, tuple[int, int]] = {}


class Archive(Struct):
    root: Path
    manifest: Manifest

    def name_of(self, path: Path | str) -> str:
        return os.fspath(path)[len(str(self.root)) + 1 :].replace(os.sep, "/")

    def record(self, path: Path) -> None:
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            self.manifest.files[self.name_of(path)] = (size, checksum(stream, size) or 0)

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self.manifest.files.pop(self.name_of(path), None)
        for folder in path.parents:
            if folder == self.root or any(folder.iterdir()):
                break
            folder.rmdir()


@contextmanager
def writable_archive(ctx: Context, *, wait: bool = True) -> Iterator[Archive | None]:
    root = archive_folder(ctx)
    with exclusive(ctx, root, wait=wait) as is_held:
        if not is_held:
            yield None
            return
        archive = Archive(root, _load_manifest(root))
        before = dict(archive.manifest.files)
        try:
            yield archive
        finally:
            if archive.manifest.files != before:
                write_atomically(root / "manifest.json", msgspec.json.encode(archive.manifest))


def update_archive(ctx: Context, *, wait: bool = True) -> ArchiveReport | None:
    """None if another process is archiving and `wait` is false."""
    with writable_archive(ctx, wait=wait) as archive:
        if archive is None:
            return None
        live, archived = scan(live_sources(ctx)), scan(archived_sources(ctx))
        report = ArchiveReport(warnings=live.warnings + archived.warnings)
        exclusions = load_exclusions(ctx, live.files + archived.files)
        held = defaultdict(list)
        for file in archived.files:
            held[file.source.agent, file.relative].append(Path(file.path))
            if archive.manifest.files.get(archive.name_of(file.path), (-1,))[0] < file.size:
                archive.record(Path(file.path))
        # A rewrite can keep a file's size and time, but not the time of its last change of any kind.
        mirrored = {_signature(file): file.changed_ns for file in sorted(archived.files, key=lambda f: f.changed_ns)}
        changed = [file for file in live.files if mirrored.get(_signature(file), -1) < file.changed_ns]
        changed = [file for file in changed if not exclusions.covers_file(file)]
        logs = [Path(file.path) for file in live.files if file.place.kind == "log"]
        pastes = [file for file in changed if file.place.kind == "paste"]
        for done, file in enumerate([file for file in changed if file.place.kind != "paste"]):
            if len(changed) > len(logs) + 20:
                ctx.progress("Archiving", done, len(changed))
            _keep(archive, file, held[file.source.agent, file.relative], exclusions, report)
        for file in _still_wanted(archive, pastes, exclusions):
            _keep(archive, file, held[file.source.agent, file.relative], exclusions, report)
        report.files, report.bytes = _totals(archive.manifest)
    return report


def verify_archive(ctx: Context) -> tuple[ArchiveReport, list[str]]:
    """The archive's totals, and a line for each file that is not as it was written."""
    root = archive_folder(ctx)
    manifest, damaged = _load_manifest(root), []
    for done, (name, (size, crc)) in enumerate(sorted(manifest.files.items())):
        ctx.progress("Verifying", done, len(manifest.files))
        try:
            with (root / name).open("rb") as stream:
                if (found := checksum(stream, size)) != crc:
                    damaged.append(f"{root / name}: {'cut short' if found is None else 'its content has changed'}")
        except OSError as error:
            damaged.append(f"{root / name}: {error.strerror}")
    archive, found_files = Archive(root, manifest), scan(archived_sources(ctx))
    unrecorded = [file.path for file in found_files.files if archive.name_of(file.path) not in manifest.files]
    warnings = [f"{path}: has no checksum yet; `pathlore archive` records one" for path in unrecorded]
    for file in found_files.files:
        extra = file.size - manifest.files.get(archive.name_of(file.path), (file.size,))[0]
        if extra > 0 and not _came_from_source(ctx, file):
            damaged.append(f"{file.path}: has {extra:,} more bytes than were written to it")
    return ArchiveReport(*_totals(manifest), warnings=found_files.warnings + warnings), damaged


def archive_totals(ctx: Context) -> tuple[int, int]:
    """Files and bytes."""
    return _totals(_load_manifest(archive_folder(ctx)))


def permitted_lines(file: SourceFile, lines: list[bytes], exclusions: Exclusions) -> list[bytes]:
    """The lines of a log that are not about an excluded session."""
    if not (exclusions.sessions or exclusions.patterns):
        return lines
    from io import BytesIO

    from core.history.agents.reading import Cursor, new_reader, read_lines
    from core.history.indexing.extract import is_excluded

    reader = new_reader(file)
    entries = ([event for events in read_lines(BytesIO(line), reader, Cursor()) for event in events] for line in lines)
    return [
        line
        for line, events in zip(lines, entries, strict=True)
        if events and not any(is_excluded(event, exclusions) for event in events)
    ]


def _came_from_source(ctx: Context, file: SourceFile) -> bool:
    """A run that is under way, or was killed, has appended bytes that are not in the manifest yet."""
    for source in live_sources(ctx):
        with suppress(OSError), open(Path(source.root, file.relative), "rb") as live, open(file.path, "rb") as kept:
            if starts_with(live, kept) if file.place.kind != "log" else kept.readlines()[-1] in live:
                return True
    return False


def _keep(archive: Archive, file: SourceFile, held: list[Path], exclusions: Exclusions, report: ArchiveReport) -> None:
    try:
        source = open(file.path, "rb")  # noqa: SIM115
    except OSError as error:
        report.warnings.append(f"{file.path}: skipped: {error.strerror}")
        return
    target = archive.root / file.source.agent / file.relative
    with source:
        if file.place.kind == "log":
            _merge_log(archive, file, source, target, exclusions, report)
        elif file.size:
            _mirror(archive, file, source, target, held, report)


def _mirror(
    archive: Archive, file: SourceFile, source: BinaryIO, target: Path, held: list[Path], report: ArchiveReport
) -> None:
    for version in sorted(held, key=lambda path: -path.stat().st_size):
        source.seek(0)
        with version.open("rb") as kept:
            size = os.fstat(kept.fileno()).st_size
            if not (starts_with(kept, source) if size > file.size else starts_with(source, kept)):
                continue
        if size > file.size:
            return
        report.extended += size < file.size
        target = version
        break
    else:
        source.seek(0)
        names = [target, *(Path(f"{target}.~{number}~") for number in range(1, len(held) + 1))]
        target = next(name for name in names if name not in held)
        report.versions += bool(held)
        report.added += not held
        held.append(target)
    with _appending(archive, target) as copy:
        shutil.copyfileobj(source, copy, CHUNK)
    os.utime(target, ns=(file.modified_ns, file.modified_ns))


def _merge_log(
    archive: Archive, file: SourceFile, source: BinaryIO, target: Path, exclusions: Exclusions, report: ArchiveReport
) -> None:
    """Agents trim their logs, and each source has its own, so these are merged line by line."""
    kept = target.read_bytes() if target.exists() else b""
    have = set(kept.split(b"\n"))
    lines = [line + b"\n" for line in dict.fromkeys(source.read().split(b"\n")[:-1]) if line not in have]
    if lines := permitted_lines(file, lines, exclusions):
        report.extended += bool(kept)
        report.added += not kept
        with _appending(archive, target) as copy:
            copy.writelines(lines if kept[-1:] in (b"", b"\n") else [b"\n", *lines])


def _still_wanted(archive: Archive, pastes: list[SourceFile], exclusions: Exclusions) -> list[SourceFile]:
    """A paste names no session. While anything is excluded, it is kept only if the archived history refers to it."""
    if not pastes or not (exclusions.sessions or exclusions.patterns):
        return pastes
    history = archive.root / "claude" / "history.jsonl"
    text = history.read_bytes() if history.exists() else b""
    return [paste for paste in pastes if Path(paste.relative).stem.encode() in text]


@contextmanager
def _appending(archive: Archive, target: Path) -> Iterator[BinaryIO]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with open(target, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as copy:
        yield copy
        copy.flush()
        os.fsync(copy.fileno())
    archive.record(target)


def _signature(file: SourceFile) -> tuple[str, str, int, int]:
    return file.source.agent, file.relative, file.size, file.modified_ns


def _totals(manifest: Manifest) -> tuple[int, int]:
    return len(manifest.files), sum(size for size, _ in manifest.files.values())


def _load_manifest(root: Path) -> Manifest:
    file = root / "manifest.json"
    try:
        manifest = msgspec.json.decode(file.read_bytes(), type=Manifest) if file.exists() else Manifest()
    except (ValueError, msgspec.DecodeError) as error:
        remedy = "Delete it: `pathlore archive` then records the checksums anew. No transcript is in it."
        raise UserError("archive-damaged", f"{file} is damaged: {error}.", remedy) from error
    if manifest.format > Manifest().format:
        message = f"{root} has format {manifest.format}; this version writes {Manifest().format}."
        raise UserError("archive-too-new", message, "Upgrade pathlore, then retry. The archive was not changed.")
    return manifest

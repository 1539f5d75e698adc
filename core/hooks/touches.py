"""The paths that a tool call read or changed."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from core.base.project import real_path
from core.hooks.event import Event, is_path

MAX_PATHS = 40
MAX_COMMAND_LENGTH = 20_000
"""What follows is not read, unless it is a patch."""

_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PATH_KEYS = ("file_path", "notebook_path", "path")
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)\n(?:\*\*\* Move to: (.+)\n)?"


class Touch(NamedTuple):
    path: Path
    edited: bool = False
    new_lines: frozenset[str] | None = None
    """The lines, or parts of lines, that an edit brought in, stripped. None if the tool does not say."""
    by_command: bool = False


def touches_of(event: Event) -> list[Touch]:
    workdir = event.text("tool_input", "workdir")
    base = event.cwd / workdir if is_path(workdir) else event.cwd
    if name := next(filter(None, (event.text("tool_input", key) for key in _PATH_KEYS)), None):
        edited = event.text("tool_name") in _EDIT_TOOLS
        return (
            [Touch(real_path(name, base), edited, _written_lines(event) if edited else None)] if is_path(name) else []
        )
    command = event.value("tool_input", "command")
    text = " ".join(map(str, command)) if isinstance(command, list) else event.text("tool_input", "command")
    before, _, patch = text.replace("\r\n", "\n").partition("*** Begin Patch")
    found: dict[Path, Touch] = {}
    if before.strip():
        from core.hooks.shell import ShellLine

        line = ShellLine(before[:MAX_COMMAND_LENGTH], base)
        found, base = {path: Touch(path, edited, by_command=True) for path, edited in line.paths.items()}, line.folder
    found |= {touch.path: touch for touch in islice(_patched(patch, base), MAX_PATHS)}
    return sorted(found.values(), key=lambda touch: not touch.edited)[:MAX_PATHS]


def modified_at(path: Path) -> int:
    """In nanoseconds; 0 for what is not a file."""
    return os.stat(path).st_mtime_ns if os.path.isfile(path) else 0


def _written_lines(event: Event) -> frozenset[str] | None:
    given = event.value("tool_input")
    if event.text("tool_name") == "Write":
        return _new_lines(event.text("tool_response", "originalFile"), given.get("content"))
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    parts = [_new_lines(edit.get("old_string"), edit.get("new_string")) for edit in edits if isinstance(edit, dict)]
    known = [part for part in parts if part is not None]
    return frozenset().union(*known) if known else None


def _new_lines(before: object, after: object) -> frozenset[str] | None:
    if not isinstance(after, str):
        return None
    return frozenset(map(str.strip, after.split("\n"))) - {"", *map(str.strip, str(before or "").split("\n"))}


def _patched(patch: str, base: Path) -> Iterator[Touch]:
    parts = re.split(_PATCHED_FILE, patch) if patch else []
    for name, moved_to, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        removed, added = ("\n".join(line[1:] for line in body.split("\n") if line[:1] == sign) for sign in "-+")
        for each in filter(is_path, (name, moved_to or "")):
            yield Touch(real_path(each.strip(), base), True, _new_lines(removed, added))

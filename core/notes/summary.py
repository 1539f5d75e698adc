"""A project's notes in numbers."""

from collections import Counter
from pathlib import Path

from msgspec import Struct

from core.base.context import Context
from core.notes.findings import note_findings
from core.notes.notebook import Notebook


class NotesSummary(Struct):
    file: Path
    personal: int
    shared: int
    paths: int
    changed: int
    orphan: int
    stale: int
    invalid: int


def notes_summary(ctx: Context, notebook: Notebook) -> NotesSummary:
    notes = notebook.placed_under(notebook.project.root)
    codes = Counter(finding.code for placed in notes for finding in note_findings(ctx, notebook, placed))
    stores = Counter(placed.note.shared for placed in notes if placed.note.text)
    return NotesSummary(
        file=ctx.home.notes_file,
        personal=stores[False],
        shared=stores[True],
        paths=len({placed.path for placed in notes}),
        changed=codes["changed"],
        orphan=codes["orphan"],
        stale=codes["stale"],
        invalid=len(notebook.shared.problems()),
    )

from collections.abc import Iterator
from typing import Annotated

from core.base.context import Context
from core.base.text import count
from core.history.indexing.indexer import IndexCounts, IndexReport, update_index
from core.operations.declare import Arguments, operation, option
from core.operations.history.common import NO_SESSIONS, show_warnings, size
from core.operations.output import Block


class Args(Arguments):
    rebuild: Annotated[bool, option("Throw the index away and read everything again.")] = False


def summary(report: IndexCounts) -> str:
    if not report.files:
        return NO_SESSIONS
    read = f"read {size(report.read_bytes)} from {count(report.read_files, 'file')}"
    work = read if report.read_files else "nothing new"
    gone = f", {count(report.removed_files, 'file')} gone" if report.removed_files else ""
    return f"Index: {count(report.sessions, 'session')}; {work}{gone}."


def show(result: IndexReport, args: Args) -> Iterator[Block]:
    yield summary(result)
    yield from show_warnings(result.warnings)


@operation("index", effect="write", show=show, examples=["", "--rebuild"])
def index(ctx: Context, args: Args) -> IndexReport:
    """Index the agents' transcripts and the archive.

    Only what is new is read. The commands that use the index do this by themselves when they need to.
    """
    report = update_index(ctx, rebuild=args.rebuild)
    assert report
    return report

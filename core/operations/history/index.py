from collections.abc import Iterator
from typing import Annotated

from core.base.context import Context
from core.base.text import count
from core.history.indexing.indexer import IndexReport, update_index
from core.operations.declare import Arguments, operation, option
from core.operations.history.common import NO_SESSIONS, show_warnings, size
from core.operations.output import Block


class Args(Arguments):
    rebuild: Annotated[bool, option("Throw the index away and read everything again.")] = False


def summary(report: IndexReport) -> str:
    if not report.files:
        return NO_SESSIONS
    work = (
        f"read {size(report.bytes_read)} from {count(report.files_read, 'file')}"
        if report.files_read
        else "nothing new"
    )
    gone = f", {count(report.files_removed, 'file')} gone" if report.files_removed else ""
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

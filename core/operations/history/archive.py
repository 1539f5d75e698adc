from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from msgspec import field, structs

from core.base.context import Context
from core.base.errors import UsageError
from core.base.text import count
from core.history.archive.mirror import ArchiveReport, archive_totals, update_archive, verify_archive
from core.history.sources import archive_folder
from core.operations.declare import Arguments, operation, option
from core.operations.history.common import show_warnings, size
from core.operations.output import Block, Styled


class Args(Arguments):
    verify: Annotated[bool, option("Check every archived file against its checksum, and copy nothing.")] = False
    restore: Annotated[str | None, option("Put this session back, so that its agent can resume it.", "SESSION")] = None


class Result(ArchiveReport, kw_only=True):
    folder: Path
    damaged: list[str] = field(default_factory=list)
    session: str | None = None
    restored: list[Path] = field(default_factory=list)


def summary(report: ArchiveReport) -> str:
    changes = {"added": report.added, "extended": report.extended, "rewritten and kept both ways": report.versions}
    work = ", ".join(f"{number:,} {what}" for what, number in changes.items() if number) or "nothing new"
    return f"Archive: {count(report.files, 'file')}, {size(report.bytes)}; {work}."


def show(result: Result, args: Args) -> Iterator[Block]:
    if result.session:
        yield from (("Restored ", path) for path in result.restored)
        yield f"Resume it with the id {result.session}." if result.restored else "Nothing was missing."
    elif args.verify:
        yield from (Styled(line, "red") for line in result.damaged)
        verdict = f"{len(result.damaged):,} damaged" if result.damaged else "all intact"
        yield f"Archive: {count(result.files, 'file')}, {size(result.bytes)}; {verdict}."
        if result.damaged:
            yield "Take these from a backup. If the agent still has one, delete the copy and run `pathlore archive`."
    else:
        yield summary(result)
    yield from show_warnings(result.warnings)


@operation(
    "archive",
    effect="write",
    show=show,
    examples=["", "--verify", "--restore 8883b79a"],
    failed=lambda result, args: bool(result.damaged),
)
def archive(ctx: Context, args: Args) -> Result:
    """Copy the agents' transcripts to where no cleanup deletes them.

    The archive only grows: what an agent deletes, cuts short or rewrites stays in it. Keys and login data are never
    copied.
    """
    folder = archive_folder(ctx)
    if args.restore is not None:
        from core.history.archive.restore import restore_session

        if args.verify or not args.restore.strip():
            raise UsageError("`--restore` takes a session id, and no `--verify`.", "Run one after the other.")
        session, restored, warnings = restore_session(ctx, args.restore)
        return Result(*archive_totals(ctx), warnings=warnings, folder=folder, session=session, restored=restored)
    report, damaged = verify_archive(ctx) if args.verify else (update_archive(ctx), [])
    assert report
    return Result(**structs.asdict(report), folder=folder, damaged=damaged)

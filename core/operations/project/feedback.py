import os
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Struct

from core.base.context import Context
from core.operations.declare import Arguments, operation, positional
from core.operations.output import Block, Table


class Args(Arguments):
    text: Annotated[str | None, positional("What you would change about pathlore.")] = None


class Remark(Struct):
    time: datetime
    text: str


class Result(Struct):
    feedback: list[Remark]
    warnings: list[str]


def show(result: Result, args: Args) -> Iterator[Block]:
    if args.text:
        yield "Kept on this machine. `pathlore feedback` lists it."
    elif result.feedback:
        rows = [(f"{remark.time.astimezone():%Y-%m-%d %H:%M}", remark.text) for remark in result.feedback]
        yield Table(("time", "feedback"), rows)
    else:
        yield "No feedback yet."
    yield from result.warnings


@operation("feedback", effect="write", show=show, examples=['"find should match tags too"', ""])
def feedback(ctx: Context, args: Args) -> Result:
    """Keep a remark about pathlore, or list the remarks.

    Nothing is sent anywhere.
    """
    log = ctx.home.data / "feedback.jsonl"
    if args.text:
        _append(log, Remark(ctx.now(), args.text))
    result = Result([], [])
    for number, line in enumerate(log.read_bytes().removeprefix(BOM_UTF8).splitlines() if log.exists() else (), 1):
        try:
            if line.strip():
                result.feedback.append(msgspec.json.decode(line, type=Remark))
        except (ValueError, RecursionError) as error:
            result.warnings.append(f"{log}:{number}: {error}")
    return result


def _append(log: Path, remark: Remark) -> None:
    log.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    # An editor, or a write that a full disk cut short, may have left the last line open.
    is_open = log.exists() and log.read_bytes()[-1:] not in (b"", b"\n")
    with log.open("ab") as file:
        file.write(b"\n" * is_open + msgspec.json.encode(remark) + b"\n")
        file.flush()
        os.fsync(file.fileno())

"""Removes sessions from the archive and the index, and keeps them from coming back."""

import shutil
from collections import defaultdict
from pathlib import Path

import msgspec
from msgspec import Struct

from core.base.context import Context
from core.base.errors import UserError
from core.base.files import read_text, write_atomically
from core.history.archive.mirror import Archive, permitted_lines, writable_archive
from core.history.exclusions import Exclusions, forgotten_copies, session_of
from core.history.index import Index, json_list
from core.history.indexing.indexer import erase_remains, update_index
from core.history.sessions import unique_id
from core.history.sources import SourceFile, archived_sources, forgotten_copies_file, forgotten_file, live_sources, scan

_FORGOTTEN = "(SELECT value FROM json_each(?1))"
_COPIED_REQUESTS = f"""SELECT b.file, b.key FROM requests AS a JOIN requests AS b USING (key)
    JOIN files ON files.id = b.file WHERE a.session IN {_FORGOTTEN} AND files.session NOT IN {_FORGOTTEN}
    AND (b.session IS NULL OR b.session IN {_FORGOTTEN}) AND (NOT b.anonymous OR files.parent NOT NULL)"""
# Some clients give copied messages new keys, and those are known by their words.
_COPIES = f"""WITH copied AS ({_COPIED_REQUESTS}), own AS (
        SELECT key, digest FROM files JOIN events ON file = files.id WHERE files.session IN {_FORGOTTEN} AND NOT copy
    ), found AS (
        SELECT * FROM copied UNION SELECT file, key FROM events WHERE copy AND key IN (SELECT key FROM own)
        UNION SELECT file, key FROM events
        WHERE file IN (SELECT file FROM copied) AND copy AND digest AND digest IN (SELECT digest FROM own)
    ) SELECT session, name, key FROM found JOIN files ON files.id = file WHERE session NOT IN {_FORGOTTEN}"""


class Plan(Struct):
    """All that forgetting one session takes."""

    sessions: list[str]
    """The session, then its subagents that are sessions of their own."""
    title: str
    file_ids: list[str]
    """The ids that its files are named after, where their records give another."""
    live_files: list[str]
    copied_by: list[str]
    """Forks and the like, whose own transcripts repeat part of it."""
    copies: dict[str, set[int]]


def plan_forgetting(ctx: Context, index: Index, prefix: str) -> Plan:
    session = _find(ctx, index, prefix)
    family = """WITH RECURSIVE family (id) AS (
        SELECT ? UNION SELECT session FROM files JOIN family ON parent = family.id WHERE role != 'main'
    ) SELECT id FROM family"""
    sessions = index.column(family, session)
    listed = json_list(sessions)
    holders, copies = set(), defaultdict(set)
    for holder, name, key in index.db.execute(_COPIES, (listed,)):
        holders.add(holder)
        copies[name].add(key)
    own_names = f"""SELECT name FROM files WHERE kind = 'transcript' AND session IN {_FORGOTTEN}
        EXCEPT SELECT name FROM files WHERE session NOT IN {_FORGOTTEN}"""
    names, files = set(index.column(own_names, listed)), scan(live_sources(ctx) + archived_sources(ctx)).files
    named = {file.place.session for file in files if file.group in names and file.place.session}
    file_ids = sorted(named - {*sessions, *index.column("SELECT id FROM sessions")})
    live = [file.path for file in files if not file.source.archived and session_of(file) in {*sessions, *file_ids}]
    title = index.value("SELECT title FROM sessions WHERE id = ?", session) or ""
    return Plan(sessions, title, file_ids, sorted(live), sorted(holders), dict(copies))


def forget_sessions(ctx: Context, plan: Plan) -> int:
    """Returns how many archived files were deleted. The agent's own files are not touched."""
    sessions = plan.sessions + plan.file_ids
    with writable_archive(ctx) as archive:
        assert archive
        if plan.copies:
            copies = forgotten_copies(ctx)
            copies |= {name: keys | copies.get(name, set()) for name, keys in plan.copies.items()}
            write_atomically(forgotten_copies_file(ctx), msgspec.json.encode(copies, order="sorted"))
        files = scan(archived_sources(ctx)).files
        doomed = [file for file in files if session_of(file) in sessions]
        for log in (file for file in files if file.place.kind == "log"):
            doomed += _strike_lines(archive, log, sessions, files)
        for file in doomed:
            archive.remove(Path(file.path))
        # Last, because a session on this list can no longer be named, should this have to be run again.
        listed = read_text(forgotten_file(ctx)).split("\n") if forgotten_file(ctx).exists() else []
        write_atomically(forgotten_file(ctx), "".join(f"{id}\n" for id in dict.fromkeys(listed + sessions) if id))
    update_index(ctx)
    erase_remains(ctx)
    # These hold text that was taken from transcripts, and are made again when needed.
    for name in ("suggest", "pages"):
        shutil.rmtree(ctx.home.cache / name, ignore_errors=True)
    return len(doomed)


def _find(ctx: Context, index: Index, prefix: str) -> str:
    """Also one that is known only to the prompt history, or was archived before its project was excluded."""
    known = index.column("SELECT id FROM sessions UNION SELECT session FROM events WHERE lane = 'history'")
    known += map(session_of, scan(archived_sources(ctx)).files)
    typed = prefix.strip()
    matching = list({id for id in known if id and typed and id.lower().startswith(typed.lower())})
    if not matching:
        raise UserError("no-such-session", f"No session starts with `{prefix}`.", "See `pathlore sessions`.")
    return unique_id(typed, matching)


def _strike_lines(archive: Archive, log: SourceFile, sessions: list[str], files: list[SourceFile]) -> list[SourceFile]:
    """Returns the pastes that only the struck lines referred to."""
    with open(log.path, "rb") as stream:
        lines = stream.readlines()
    suspects = [line for line in lines if any(session.encode() in line for session in sessions)]
    struck = set(suspects) - set(permitted_lines(log, suspects, Exclusions(sessions=set(sessions))))
    if not struck:
        return []
    kept, gone = b"".join(line for line in lines if line not in struck), b"".join(struck)
    write_atomically(Path(log.path), kept)
    archive.record(Path(log.path))
    pastes = ((file, Path(file.relative).stem.encode()) for file in files if file.place.kind == "paste")
    return [file for file, name in pastes if name in gone and name not in kept]

"""What hooks remember of one agent session. It is a cache: losing it only means saying something twice."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from core.hooks.event import Event
from core.install.hook_log import private_folder, session_file

_BUSY_SECONDS = 3
_TABLES = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = MEMORY;
    CREATE TABLE IF NOT EXISTS shown (agent, key, state, PRIMARY KEY (agent, key, state)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS edits (path PRIMARY KEY, modified, recorded) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS facts (name PRIMARY KEY, value) WITHOUT ROWID;
"""


class Session:
    """What was shown is kept apart for each subagent, since it sees nothing of its parent's context."""

    def __init__(self, db: sqlite3.Connection, subagent: str) -> None:
        self.db = db
        self._agent = subagent

    def shown(self) -> dict[str, set[str]]:
        """The states in which each item was shown."""
        states: dict[str, set[str]] = {}
        for key, state in self.db.execute("SELECT key, state FROM shown WHERE agent = ?", (self._agent,)):
            states.setdefault(key, set()).add(state)
        return states

    def mark_shown(self, key: str, state: str) -> None:
        self.db.execute("INSERT OR IGNORE INTO shown VALUES (?, ?, ?)", (self._agent, key, state))

    def forget_shown(self) -> None:
        self.db.execute("DELETE FROM shown WHERE agent = ?", (self._agent,))

    def add_edit(self, path: Path, modified: int) -> bool:
        """False if this version of the file is known already."""
        query = "INSERT INTO edits VALUES (?1, ?2, 0) ON CONFLICT DO UPDATE SET modified = ?2, recorded = 0"
        return self.db.execute(f"{query} WHERE modified != ?2", (str(path), modified)).rowcount > 0

    def unrecorded_edits(self) -> list[Path]:
        return [Path(path) for (path,) in self.db.execute("SELECT path FROM edits WHERE NOT recorded")]

    def mark_recorded(self) -> None:
        self.db.execute("UPDATE edits SET recorded = 1")

    def get(self, name: str) -> Any:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, name: str, value: object) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))


@contextmanager
def open_session(event: Event) -> Iterator[Session]:
    with closing(_connect(event)) as db:
        yield Session(db, event.subagent)


def _connect(event: Event) -> sqlite3.Connection:
    with suppress(OSError, sqlite3.OperationalError):
        if event.session:
            private_folder(event.home, "sessions")
            file = session_file(event.home, event.session)
            try:
                return _prepared(file)
            except sqlite3.OperationalError:
                raise
            except sqlite3.DatabaseError:
                file.unlink()
                return _prepared(file)
    return _prepared(":memory:")


def _prepared(file: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(file, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        db.executescript(_TABLES)
        if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("damaged")
    except sqlite3.DatabaseError:
        db.close()
        raise
    return db

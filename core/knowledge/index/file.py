"""The SQLite file behind a project's index. It only ever holds copies, so any trouble is met by starting again."""

import os
import sqlite3
import stat
from _blake2 import blake2b
from _thread import RLock
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

import core
from core.base.errors import UserError
from core.base.sqlite import BUSY_SECONDS, transaction

T = TypeVar("T")

FORMAT = 4
"""Raise it when the tables, `Node` or the making of search terms change."""

_TABLES = {
    "versions": "(name TEXT PRIMARY KEY, version TEXT NOT NULL)",
    "nodes": "(file BLOB PRIMARY KEY, entry BLOB NOT NULL)",
    "documents": "(id INTEGER PRIMARY KEY, source TEXT NOT NULL, digest INTEGER NOT NULL, card BLOB, terms BLOB)",
    "evidence": "(id INTEGER PRIMARY KEY, stamp TEXT NOT NULL, state TEXT NOT NULL)",
    "postings": "(term TEXT PRIMARY KEY, posting BLOB NOT NULL)",
}
_FAILURES = (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError, OSError)
_UNWRITABLE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL, sqlite3.SQLITE_BUSY)


class IndexFile:
    """Lives in the cache folder; failing that in a private temporary folder, and failing that in memory."""

    def __init__(self, cache: Path, root: Path) -> None:
        self.file = cache / "knowledge" / f"{digest(os.fsencode(root)):014x}.db"
        self._lock = RLock()
        self._places = self._possible_places()
        self._place = next(self._places)
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Runs `work`, one thread at a time. After a failure it runs again, perhaps on empty tables."""
        with self._lock:
            rebuilt = False
            while True:
                try:
                    return work(self._connect())
                except _FAILURES as error:
                    self._close()
                    if rebuilt and self._place is None:
                        raise
                    if self._place and (rebuilt or _is_unwritable(error)):
                        self._place, rebuilt = next(self._places), False
                    else:
                        rebuilt = True
                        with suppress(OSError):
                            if self._place:
                                self._place.unlink()

    def _possible_places(self) -> Iterator[Path | None]:
        yield self.file
        if folder := _private_temporary_folder():
            yield folder / f"{digest(os.fsencode(self.file)):014x}.db"
        yield None

    def _connect(self) -> sqlite3.Connection:
        if self._place:
            try:
                inode = os.stat(self._place).st_ino
            except FileNotFoundError:
                self._place.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                self._place.touch(mode=0o600)
                inode = os.stat(self._place).st_ino
            if inode != self._inode:
                self._close()
                self._inode = inode
        if self._connection is None:
            # The default journal, unlike WAL, lets a process read a folder that it cannot write.
            name = self._place or ":memory:"
            self._connection = sqlite3.connect(name, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            if self._place != self.file and not self._format(self._connection):
                self._copy_cached(self._connection)
        if not self._is_current(self._connection):
            self._create_tables(self._connection)
        return self._connection

    def _close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _copy_cached(self, connection: sqlite3.Connection) -> None:
        """An index that cannot be written is still a head start."""
        address = f"{self.file.as_uri()}?mode=ro"
        with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, 0, uri=True)) as cached:
            cached.execute("BEGIN")
            if cached.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
                cached.backup(connection)

    def _format(self, connection: sqlite3.Connection) -> int:
        found: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            file = self._place or self.file
            message = f"{file} has format {found}; this version reads {FORMAT}."
            raise UserError("index-too-new", message, "Upgrade pathlore, or delete that file: it is only a cache.")
        return found

    def _is_current(self, connection: sqlite3.Connection) -> bool:
        return self._format(connection) == FORMAT and stored_version(connection, "pathlore") == core.__version__

    def _create_tables(self, connection: sqlite3.Connection) -> None:
        with transaction(connection):
            if self._is_current(connection):
                return
            for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                connection.execute(f'DROP TABLE IF EXISTS "{name}"')
            for name, columns in _TABLES.items():
                connection.execute(f"CREATE TABLE {name} {columns}")
            connection.execute("CREATE INDEX digests ON documents (source, digest)")
            store_version(connection, "pathlore", core.__version__)
            connection.execute(f"PRAGMA user_version = {FORMAT}")


def stored_version(connection: sqlite3.Connection, name: str) -> str | None:
    row = connection.execute("SELECT version FROM versions WHERE name = ?", (name,)).fetchone()
    return row[0] if row else None


def store_version(connection: sqlite3.Connection, name: str, version: str) -> None:
    connection.execute("REPLACE INTO versions VALUES (?, ?)", (name, version))


def digest(data: bytes) -> int:
    return int.from_bytes(blake2b(data, digest_size=7).digest())


def _is_unwritable(error: Exception) -> bool:
    return isinstance(error, OSError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _UNWRITABLE


def _private_temporary_folder() -> Path | None:
    """None if it cannot be made, or if anyone else could have made or could read it."""
    if not hasattr(os, "geteuid"):
        return None
    folder = Path(os.path.abspath(os.environ.get("TMPDIR") or "/tmp"), f"pathlore-{os.geteuid()}")
    try:
        folder.mkdir(exist_ok=True, mode=0o700)
        status = folder.lstat()
    except OSError:
        return None
    is_private = stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o077
    return folder if is_private else None

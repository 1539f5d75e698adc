"""Opening SQLite files that several processes share."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

BUSY_SECONDS = 30


def connect(file: Path) -> sqlite3.Connection:
    """In autocommit mode. Where the file cannot be written, the connection still reads."""
    if os.access(file.parent, os.W_OK) or os.path.exists(f"{file}-wal"):
        return sqlite3.connect(file, timeout=BUSY_SECONDS, isolation_level=None)
    # Reading in WAL mode means creating files beside this one. With no log there, the file itself is complete.
    return sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True, isolation_level=None)


def use_wal(connection: sqlite3.Connection) -> None:
    """Retries, because SQLite does not wait for the lock that this switch needs."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL").fetchall()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """Takes the write lock first, so what is read inside is still true at the commit."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        yield

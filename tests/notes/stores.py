"""Looking into the notes store from outside."""

import json
import sqlite3
from contextlib import closing


def sql(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchone()


def texts(project):
    return [note["text"] for note in project.call("export")["notes"]]


def backups_of(store):
    return store.with_name(f"{store.name}.backups")


def write_rows(project, rows, name="rows.jsonl"):
    project.write({name: "".join(json.dumps(row) + "\n" for row in rows)})
    return name

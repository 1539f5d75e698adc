"""A damaged store is never written to, and its message says how to get the notes back."""

import gc
import json
import random
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from core.base.errors import UserError
from core.notes.store import open_store
from tests.agents.hooks import link_programs
from tests.notes.stores import backups_of, sql, texts, write_rows
from tests.support import needs

SEEDS = 3
PAGE = 4096
NOTES = [f"note {number:02} " + "words " * 40 + "end" for number in range(40)]
WRITES = [
    ("note", {"path": "a.py", "text": "x"}),
    ("set", {"path": "a.py", "tags": "x"}),
    ("verify", {"path": "a.py"}),
    ("mv", {"path": "a.py", "to": "rows.jsonl"}),
    ("rm", {"path": "a.py"}),
    ("rm", {"undo": True}),
    ("share", {"path": "a.py"}),
    ("import", {"file": "more.jsonl"}),
]
READS = [("view", {}), ("find", {}), ("export", {}), ("check", {}), ("status", {}), ("preflight", {"task": "words"})]


def overwrite(file, offset, data):
    with file.open("r+b") as stream:
        stream.seek(offset)
        stream.write(data)


def log_of_a_write(store):
    """The `-wal` file as a program that is writing has it."""
    with closing(sqlite3.connect(store)) as connection:
        with connection:
            connection.execute("UPDATE state SET writes = writes + 1")
        return Path(f"{store}-wal").read_bytes()


def older_log(store, chance):
    log = log_of_a_write(store)
    sql(store, "UPDATE state SET writes = writes + 1")
    Path(f"{store}-wal").write_bytes(log)


def log_beside_a_restored_backup(store, chance):
    log = log_of_a_write(store)
    shutil.copy(max(backups_of(store).iterdir()), store)
    Path(f"{store}-wal").write_bytes(log)


def random_pages(store, chance):
    for page in chance.sample(range(1, store.stat().st_size // PAGE), 2):
        overwrite(store, page * PAGE, chance.randbytes(PAGE))


def bad_row(store, chance):
    fields = chance.choice(["substr(fields, 9)", "replace(fields, 'source', 'sourcf')", "x'ff'", "7"])
    sql(store, f"UPDATE notes SET fields = {fields} WHERE rowid = {chance.randint(1, len(NOTES))}")


DAMAGE = {
    "header": lambda store, chance: overwrite(store, 0, chance.randbytes(chance.randint(1, 100))),
    "format number": lambda store, chance: overwrite(store, 60, chance.choice([bytes(4), b"\xff" * 4])),
    "truncated": lambda store, chance: store.write_bytes(store.read_bytes()[: chance.randrange(2, 10 * PAGE)]),
    "emptied": lambda store, chance: store.write_bytes(store.read_bytes()[: chance.randrange(2)]),
    "deleted": lambda store, chance: store.unlink(),
    "random pages": random_pages,
    "bad row": bad_row,
    "older log": older_log,
    "log beside a restored backup": log_beside_a_restored_backup,
}


@pytest.fixture
def filled(project, store):
    project.call("import", file=write_rows(project, [{"path": "a.py", "text": text} for text in NOTES]))
    write_rows(project, [{"path": "a.py", "text": "more"}], "more.jsonl")
    gc.collect()
    return store


def content_of(store):
    gc.collect()
    files = [store, Path(f"{store}-wal"), *backups_of(store).iterdir()]
    return {file.name: file.read_bytes() for file in files if file.exists() and file.stat().st_size}


def refusal(project, name, arguments):
    try:
        project.call(name, **arguments)
    except UserError as error:
        return error.as_json()
    pytest.fail(f"{name} went ahead")


def follow(remedy, elsewhere):
    steps = re.search(r"move (\S+) and any (\S+) and (\S+) elsewhere, and copy (.+) to (.+)\. Otherwise", remedy)
    *names, backup, target = steps.groups()
    for name in names:
        with suppress(FileNotFoundError):
            Path(target).with_name(name).rename(elsewhere / name)
    shutil.copy(backup, target)


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_store_is_left_alone_and_its_advice_brings_the_notes_back(project, filled, tmp_path, kind, seed):
    DAMAGE[kind](filled, random.Random(seed))
    damaged = content_of(filled)
    errors = [refusal(project, name, arguments) for name, arguments in WRITES]
    assert {error["code"] for error in errors} == {"store-damaged"}
    for name, arguments in READS:
        with suppress(UserError):
            project.call(name, **arguments)
    with suppress(UserError):
        assert sorted(texts(project)) == NOTES
    if seed == 0:
        event = {"session_id": "s", "cwd": str(project.root), "hook_event_name": "PostToolUse", "tool_name": "Read"}
        project.run("hook", stdin=json.dumps(event | {"tool_input": {"file_path": str(project.root / "a.py")}}))
    assert content_of(filled) == damaged
    follow(errors[0]["remedy"], tmp_path)
    project.call("note", path="a.py", text="one more")
    assert sorted(texts(project)) == [*NOTES, "one more"]
    assert sql(filled, "PRAGMA journal_mode") == ("wal",)


@pytest.mark.parametrize("kind", ["header", "deleted", "bad row", "older log"])
def test_starting_anew_keeps_a_damaged_store_and_its_backups(project, filled, kind):
    DAMAGE[kind](filled, random.Random(0))
    damaged = content_of(filled)
    assert project.error("init", notes=True).code == "store-exists"
    kept = Path(project.call("init", notes=True, force=True)["backup"])
    project.call("note", path="a.py", text="anew")
    assert texts(project) == ["anew"]
    assert {name: (kept / name).read_bytes() for name in damaged} == damaged


@needs("posix")
def test_the_advice_works_though_a_server_was_left_running(project, filled, tmp_path):
    server = open_store(project.context())
    assert server.count(None) == len(NOTES)
    project.run("note", "a.py", "in the log")
    follow(server.database.damaged("any").remedy, tmp_path)
    project.run("note", "a.py", "one more")
    assert server.count(None) == len(NOTES) + 2


@needs("symlinks")
@pytest.mark.parametrize("kind", DAMAGE)
def test_doctor_finds_any_damage(project, filled, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("PATH", str(link_programs(tmp_path / "bin", "git")))
    DAMAGE[kind](filled, random.Random(0))
    (problem,) = project.call("doctor")["problems"]
    assert "notes.db is damaged" in problem


def test_an_empty_file_without_backups_is_a_new_store(project, store):
    store.parent.mkdir(parents=True)
    store.touch()
    project.call("note", path="a.py", text="x")
    assert texts(project) == ["x"]


def test_a_damaged_snapshot_costs_only_the_diff(project, store):
    note_id = project.call("note", path="a.py", text="x")["id"]
    sql(store, "UPDATE notes SET snapshot = x'00'")
    project.write({"a.py": "three = 3\n"})
    assert project.call("view", path="a.py", diff=True)["diffs"] == {note_id: None}

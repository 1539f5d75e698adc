"""Whatever happens to the index, the answers are those of a fresh one."""

import gc
import json
import random
import sqlite3
from contextlib import closing

import pytest

from tests.faults import killed_runs, run_on_full_disk
from tests.preflight.stores import PROFILE, node, unrelated_practices

DAMAGE_ROUNDS = 20
KILL_ROUNDS = 8
FREE_BYTES = (0, 16_384, 131_072)

TASK = "tune the retry backoff with gizmo3"
PAGE = 4096


@pytest.fixture
def store(project, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    retry = node("practice-retry", "Retry with backoff", "Wait longer each time. " * 600, source_evidence=["a.py"])
    project.write(PROFILE | retry | unrelated_practices(80) | {"a.py": "pass\n"})
    project.cache = project.context().home.cache
    return project


def answers(store):
    return [store.call("preflight", task=task, all=True, limit=20) for task in (TASK, "sprocket2", "widget71")]


def answers_of_another_index(store):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATHLORE_HOME", str(store.root.parent / "other-home"))
        return answers(store)


def index_files(store):
    gc.collect()  # Closes the index, as Windows requires before it is replaced.
    return sorted(store.cache.glob("knowledge/*.db"))


def with_bad_header(data, chance):
    start = chance.randrange(96)
    return data[:start] + chance.randbytes(4) + data[start + 4 :]


def cut_short(data, chance):
    return data[: chance.randrange(len(data))]


def with_bad_pages(data, chance):
    pages = [data[start : start + PAGE] for start in range(0, len(data), PAGE)]
    for number in chance.sample(range(len(pages)), chance.randint(1, 3)):
        pages[number] = chance.choice([bytes(PAGE), chance.randbytes(PAGE)])
    return b"".join(pages)


@pytest.mark.parametrize("damage", [with_bad_header, cut_short, with_bad_pages])
def test_a_damaged_index_gives_the_same_answers(store, damage):
    fresh = answers(store)
    (file,) = index_files(store)
    whole = file.read_bytes()
    for seed in range(DAMAGE_ROUNDS):
        gc.collect()
        file.write_bytes(damage(whole, random.Random(seed)))
        assert answers(store) == fresh, seed


@pytest.mark.parametrize("stage", ["build", "update"])
def test_kill_9_while_indexing(store, stage):
    if stage == "update":
        answers(store)
    store.write(node("practice-3", "Retry uploads with gizmo3"))
    fresh = answers_of_another_index(store)
    for moment, _ in killed_runs(store, "preflight", TASK, rounds=KILL_ROUNDS):
        assert answers(store) == fresh, moment
        (file,) = index_files(store)
        with closing(sqlite3.connect(file)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)], moment


@pytest.mark.parametrize("free", FREE_BYTES)
def test_a_full_disk_while_indexing(store, monkeypatch, free):
    fresh = answers_of_another_index(store)
    store.cache.mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(store.cache))
    done = run_on_full_disk(store, store.cache, "preflight", TASK, "--all", "-n", 20, "--json", free=free)
    assert json.loads(done.stdout) == fresh[0]
    assert answers(store) == fresh

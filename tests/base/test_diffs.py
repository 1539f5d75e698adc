import random

import pytest

from core.base import diffs
from core.base.diffs import Hunk, hunks


@pytest.mark.parametrize("length", [0, 1, 40, 500, 501, 3000])
def test_hunks_hold_both_texts(length):
    chance = random.Random(length)
    old, new = (chance.choices(["", "\0", "a", "b", "@@"], k=count) for count in (length, length + 1))
    for before, after in ((old, new), (new, old), (new, []), ([], new)):
        (hunk,) = hunks(before, after, context=len(new))
        assert [line[1:] for line in hunk.lines if line[0] != "+"] == before
        assert [line[1:] for line in hunk.lines if line[0] != "-"] == after
    assert not list(hunks(old, old, context=2))


def test_a_long_repetitive_text_shows_only_what_changed():
    old = ["0,"] * 20_000
    new = ["first", *old[:10_000], "1,", *old[10_000:], "last"]
    assert list(hunks(old, new, context=1)) == [
        Hunk(0, ["+first", " 0,"]),
        Hunk(10_000, [" 0,", "+1,", " 0,"]),
        Hunk(20_001, [" 0,", "+last"]),
    ]


def test_past_the_limit_all_is_removed_and_added(monkeypatch):
    monkeypatch.setattr(diffs, "_MAX_WORK", 600 * 10)
    old, new = ["a", "b"] * 300, ["a", "c"] * 300
    assert list(hunks(old, new, context=1)) == [Hunk(0, [f"-{line}" for line in old] + [f"+{line}" for line in new])]

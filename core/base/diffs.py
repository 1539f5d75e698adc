"""Where two lists of lines differ, in bounded time however long and repetitive they are."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import Match, SequenceMatcher

from msgspec import Struct

MAX_DIFFLIB_LINES = 500
"""difflib's choices read best, but its time can grow with the cube of the length."""
_MAX_WORK = 4_000_000_000
"""Lines times differing lines. Past this, all is shown as removed and added."""


class Hunk(Struct, frozen=True):
    start: int
    """Among the new lines, from 0."""
    lines: list[str]
    """Each after a space, `-` or `+`."""


def hunks(old: list[str], new: list[str], context: int) -> Iterator[Hunk]:
    is_short = max(len(old), len(new)) <= MAX_DIFFLIB_LINES
    matcher = SequenceMatcher(None, old, new) if is_short else _Matched(long_matches(old, new))
    for group in matcher.get_grouped_opcodes(context):
        lines = []
        for kind, old_start, old_end, new_start, new_end in group:
            lines += [(" " if kind == "equal" else "-") + line for line in old[old_start:old_end]]
            lines += ["+" + line for line in new[new_start:new_end] if kind != "equal"]
        yield Hunk(group[0][3], lines)


class _Matched(SequenceMatcher[str]):
    """Lets difflib group matches that were found elsewhere."""

    def __init__(self, matches: list[Match]) -> None:
        super().__init__()
        self._matches = matches

    def get_matching_blocks(self) -> list[Match]:
        return self._matches


def long_matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Match]:
    from rapidfuzz.distance import Levenshtein

    # rapidfuzz would compare the lines' hashes, and some of those are equal.
    numbers = {line: number for number, line in enumerate({*old, *new})}
    before, after = ([numbers[line] for line in lines] for lines in (old, new))
    limit = _MAX_WORK // max(len(old), len(new))
    distance = Levenshtein.distance(before, after, score_cutoff=limit, score_hint=0)
    if distance > limit:
        return [Match(len(old), len(new), 0)]
    blocks = Levenshtein.editops(before, after, score_hint=distance).as_matching_blocks()
    return [Match(block.a, block.b, block.size) for block in blocks]

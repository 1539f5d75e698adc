"""The places in one file that resemble a range anchor, and how much."""

from collections.abc import Callable, Iterator
from functools import cache

import msgspec
from msgspec.structs import replace

from core.anchors.anchor import Anchor, Shape
from core.anchors.names import Name
from core.anchors.outline import NO_CODE, Outline

CONTEXT_WORDS = 16
HEAD_WORDS, TAIL_WORDS = 144, 80
MAX_PLACES = 12
"""Of each sort: same words, same name, similar words."""

NAME_WEIGHT, SCOPE_WEIGHT, CONTEXT_WEIGHT = 0.4, 0.4, 0.5


class Place(msgspec.Struct, frozen=True):
    """Lines `first` to before `stop`, from 0. Each resemblance runs from 0 to 1."""

    first: int
    stop: int
    words: int
    content: float
    named: bool
    """It has the range's name."""
    name: Name
    scope: float
    before: float
    after: float
    joined: bool = False
    """The words are all there, but now share a line with their old neighbours."""

    @property
    def likeness(self) -> float:
        """What the place has of its own: it keeps this when the code beside it is deleted."""
        return self.content + NAME_WEIGHT * self.named + SCOPE_WEIGHT * self.scope

    @property
    def context(self) -> float:
        return (self.before + self.after) / 2

    @property
    def score(self) -> float:
        return self.likeness + CONTEXT_WEIGHT * self.context

    def overlaps(self, other: "Place") -> bool:
        return self.first < other.stop and other.first < self.stop


class Finder:
    """Looks for one anchor in one file."""

    def __init__(self, anchor: Anchor, outline: Outline) -> None:
        self.anchor = anchor
        self.setting = anchor.setting
        self.outline = outline

    def obvious_places(self, every_name: bool = False) -> list[Place]:
        """Those with the same words or the same name, best first. Quick."""
        places = list(self._with_same_words())
        is_perfect = any(place.content == place.scope == place.context == 1 for place in places)
        if not is_perfect or self.setting.rivals.namesakes or every_name:
            places += self._with_same_name()
        return ranked(places)

    def all_places(self, obvious: list[Place]) -> list[Place]:
        """`obvious` and those with similar words, best first."""
        starts = self.outline.starts
        unexplained = [
            word
            for word in self._likely_starts()
            if not any(place.content > 0.9 and abs(starts[place.first] - word) < 3 for place in obvious)
        ]
        return ranked([*obvious, *filter(None, map(self._best_near, unexplained))])

    def place(self, first: int, stop: int) -> Place:
        outline, setting = self.outline, self.setting
        start, end = outline.starts[first], outline.starts[stop]
        name = outline.name_at(outline.header(first))
        named = bool(name.key) and name.key == setting.name
        scope = _scope_likeness(setting.scope, outline.scope_of(first))
        before, after = self.context(start, end)
        return Place(first, stop, end - start, self._content(start, end), named, name, scope, before, after)

    def _with_same_words(self) -> Iterator[Place]:
        outline, anchor = self.outline, self.anchor
        is_abridged = anchor.size > len(anchor.marks)
        hits = list(occurrences(outline.marks, anchor.marks[:HEAD_WORDS] if is_abridged else anchor.marks, _MAX_HITS))
        if len(hits) > MAX_PLACES:
            hits.sort(
                key=lambda hit: (-sum(self.context(hit, hit + anchor.size)), self._distance(outline.line_of(hit)))
            )
        for start in hits[:MAX_PLACES]:
            end = min(start + anchor.size, len(outline.marks))
            first, stop = outline.line_of(start), outline.line_of(end - 1) + 1
            if self._is_joined(start, end, first, stop):
                before, after = self.context(start, end)
                whole_lines, named = self.place(first, stop), bool(self.setting.name)
                yield replace(whole_lines, content=1, named=named, before=before, after=after, joined=True)
            else:
                top, bottom = self._extent(first, stop)
                if bottom < stop and self._content(start, end) == 1:
                    # One line of a list has become several.
                    bottom = outline.units_stop(top, stop)
                yield self.place(top, bottom)

    def _is_joined(self, start: int, end: int, first: int, stop: int) -> bool:
        outline, setting = self.outline, self.setting
        left, right = outline.marks[outline.starts[first] : start], outline.marks[end : outline.starts[stop]]
        if not (left or right) or self._content(start, end) < 1:
            return False
        reach = CONTEXT_WORDS // 4
        left_is_old = not left or outline.marks[max(start - reach, 0) : start] == setting.before[-reach:]
        return left_is_old and (not right or outline.marks[end : end + reach] == setting.after[:reach])

    def _with_same_name(self) -> Iterator[Place]:
        outline, name = self.outline, self.setting.name
        if not name:
            return
        namesakes = outline.lines_named(name)
        if len(namesakes) > MAX_PLACES:
            scope = self.setting.scope
            namesakes = sorted(namesakes, key=lambda line: (outline.scope_of(line) != scope, self._distance(line)))
        for line in namesakes[:MAX_PLACES]:
            yield self.place(*self._best_extent_from(outline.top(line) if self.setting.topmost else line))

    def _likely_starts(self) -> list[int]:
        """Word offsets where the range would start, by a vote among its runs of three words."""
        votes = sorted(
            (hit - offset, seed)
            for seed, (offset, run) in enumerate(seeds(self.anchor))
            for hit in _rare(occurrences(self.outline.marks, run, _COMMON_RUN + 1))
        )
        tolerance = min(4 + self.anchor.size // 4, 60)
        clusters: list[list[tuple[int, int]]] = []
        for vote in votes:
            if clusters and vote[0] - clusters[-1][0][0] <= tolerance:
                clusters[-1].append(vote)
            else:
                clusters.append([vote])
        # The earliest seed of a cluster says most about where the range starts.
        weighed = sorted(
            ((len({seed for _, seed in cluster}), min(cluster, key=_seed_of)[0]) for cluster in clusters), reverse=True
        )
        voted = [start for weight, start in weighed[:_MAX_CLUSTERS] if weight * 4 >= weighed[0][0]]
        # Near the top of a file there are too few words above the range to vote.
        return voted + [len(self.setting.before)] * (len(self.setting.before) < CONTEXT_WORDS)

    def _best_near(self, word: int) -> Place | None:
        outline = self.outline
        slack = min(6 + self.anchor.size // 3, 60)
        lines = range(outline.line_of(max(word - slack, 0)), outline.line_of(max(word + slack, 0)) + 1)
        firsts = [line for line in lines if not outline.is_fringe(line)]
        if self.setting.shape in (Shape.UNIT, Shape.CLAUSE):
            openers = [line for line in (lines if self.setting.fringe[0] else firsts) if outline.opens_unit(line)]
            extents = {self._extent(line, line + 1, from_word=False) for line in openers}
        elif firsts:
            stop = self._best_extent_from(min(firsts, key=lambda line: abs(outline.starts[line] - word)))[1]
            first = max(firsts, key=lambda line: self._fit((line, stop)) if line < stop else -1)
            extents = {self._best_extent_from(first)}
        else:
            return None
        return self.place(*max(sorted(extents), key=self._fit)) if extents else None

    def _best_extent_from(self, first: int) -> tuple[int, int]:
        outline, size = self.outline, self.anchor.size
        if self.setting.shape in (Shape.UNIT, Shape.CLAUSE):
            return self._extent(first, first + 1)
        start = outline.starts[first]
        reach = min(8 + size // 2, 300)
        lasts = range(
            max(first, outline.line_of(start + max(size - reach, 0))), outline.line_of(start + size + reach) + 1
        )
        stops = [last + 1 for last in lasts if not outline.is_fringe(last)] or [first + 1]
        return self._extent(first, max(stops, key=lambda stop: self._fit((first, stop))))

    def _extent(self, first: int, stop: int, from_word: bool = True) -> tuple[int, int]:
        """From the lines of the first and last words to the lines that the range should cover."""
        outline, setting = self.outline, self.setting
        first -= self._fringe(range(first - 1, -1, -1), setting.fringe[0] * from_word)
        if setting.topmost:
            first = outline.top(first)
        if setting.shape in (Shape.UNIT, Shape.CLAUSE) and outline.indents[first] != NO_CODE:
            return first, outline.unit_stop(first, clause=setting.shape == Shape.CLAUSE)
        stop += self._fringe(range(stop, len(outline.bare)), setting.fringe[1])
        return first, outline.units_stop(first, stop) if setting.shape == Shape.UNITS else stop

    def _fringe(self, lines: range, wanted: int) -> int:
        """How many of `lines` it takes to pass `wanted` lines of bare punctuation, or as many as there are."""
        taken = 0
        for passed, line in enumerate(lines, 1):
            if not wanted or not self.outline.is_fringe(line):
                break
            if not self.outline.is_blank(line):
                taken, wanted = passed, wanted - 1
        return taken

    def _fit(self, extent: tuple[int, int]) -> float:
        start, end = self.outline.starts[extent[0]], self.outline.starts[extent[1]]
        # The words beside a long range say little about its edges, compared with its own.
        weight = min(CONTEXT_WEIGHT, 8 / (self.anchor.size + 1))
        return self._content(start, end) + weight * sum(self.context(start, end)) / 2

    def _content(self, start: int, end: int) -> float:
        marks, size = self.outline.marks[start:end], self.anchor.size
        if size <= len(self.anchor.marks):
            alike = _ratio(self.anchor.marks, marks)
        else:
            alike = _ratio(self.anchor.marks, abridged(marks)) * (3 + min(size, len(marks)) / max(size, len(marks))) / 4
        # The first word tells what kind of unit it is, and an edit seldom changes that.
        is_other_kind = self.setting.shape != Shape.LINES and marks[:1] != self.anchor.marks[:1]
        return alike * 0.85 if is_other_kind else alike

    def context(self, start: int, end: int) -> tuple[float, float]:
        marks = self.outline.marks
        before, after = marks[max(start - CONTEXT_WORDS, 0) : start], marks[end : end + CONTEXT_WORDS]
        return _nearness(self.setting.before[::-1], before[::-1]), _nearness(self.setting.after, after)

    def _distance(self, line: int) -> int:
        return abs(line + 1 - (self.anchor.lines or (0, 0))[0])


def abridged(marks: bytes) -> bytes:
    """A long range is known by its two ends."""
    return marks if len(marks) <= HEAD_WORDS + TAIL_WORDS else marks[:HEAD_WORDS] + marks[-TAIL_WORDS:]


def seeds(anchor: Anchor) -> list[tuple[int, bytes]]:
    """Runs of three marks, with their offsets from the range's start: its own first, then those around it."""
    marks, before, after = anchor.marks, anchor.setting.before, anchor.setting.after
    gap = max(anchor.size - len(marks), 0)
    offsets = range(0, len(marks) - 2, 1 + len(marks) // _MAX_SEEDS)
    found = [(offset + gap * (offset >= HEAD_WORDS), marks[offset : offset + 3]) for offset in offsets]
    found += [(offset - len(before), before[offset : offset + 3]) for offset in range(len(before) - 3, -1, -3)]
    return found + [(anchor.size + offset, after[offset : offset + 3]) for offset in range(0, len(after) - 2, 3)]


def ranked(places: list[Place]) -> list[Place]:
    """Best first, without those that overlap a better one."""
    kept: list[Place] = []
    for place in sorted(places, key=lambda place: (-place.score, place.first)):
        if not any(place.overlaps(better) for better in kept):
            kept.append(place)
    return kept


def occurrences(marks: bytes, wanted: bytes, limit: int) -> Iterator[int]:
    hit = -1
    for _ in range(limit if wanted else 0):
        if (hit := marks.find(wanted, hit + 1)) < 0:
            return
        yield hit


_MAX_HITS = 2000
_MAX_SEEDS = 40
_MAX_CLUSTERS = 6
_COMMON_RUN = 40
_CHANCE = 0.25
"""Unrelated code shares about this much, in keywords and in marks that collide."""


def _rare(hits: Iterator[int]) -> list[int]:
    found = list(hits)
    return found if len(found) <= _COMMON_RUN else []


def _seed_of(vote: tuple[int, int]) -> int:
    return vote[1]


def _ratio(old: bytes, new: bytes) -> float:
    return 1 if old == new else _similarity()(old, new)


@cache
def _similarity() -> Callable[[bytes, bytes], float]:
    """Imported late for the sake of hooks, and once, since the statement costs more than a comparison."""
    from rapidfuzz.distance.Indel import normalized_similarity

    return normalized_similarity


def _nearness(old: bytes, new: bytes) -> float:
    """How alike two contexts are. Both start at the range, and the nearest words count most."""
    if old == new:
        return 1
    alike = (_ratio(old, new) + _ratio(old[:5], new[:5])) / 2
    return max(0, (alike - _CHANCE) / (1 - _CHANCE))


def _scope_likeness(old: bytes, new: bytes) -> float:
    if old == new:
        return 1
    return 0.5 if old[:2] == new[:2] else 0.2 if old and new and old[-2:] == new[-2:] else 0

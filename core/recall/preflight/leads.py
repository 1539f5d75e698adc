"""From what matched to what is shown: an option leads to its practice, and a practice brings its rules."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct

from core.base.text import one_line
from core.knowledge.globs import matches_globs
from core.knowledge.model import Knowledge
from core.knowledge.node import Node
from core.notes.notebook import Notebook
from core.recall.preflight.rank import Match
from core.recall.preflight.sources import NODES, NOTES
from core.recall.preflight.task import Task

# The best match of the task's words scores 1.
_GOVERNS_FILE, _ON_FILE, _ON_FOLDER = 0.9, 0.6, 0.3
_LINKED, _INCUBATING, _HARMFUL = 0.8, 0.9, 0.7
_SHOWN_WORDS = 4


class Lead(Struct, frozen=True, gc=False):
    source: str
    key: str
    score: float
    why: str


def from_matches(matches: Iterable[Match], task: Task) -> list[Lead]:
    return [Lead(m.source, m.key, m.score, f"matches {', '.join(task.quote(m.terms, _SHOWN_WORDS))}") for m in matches]


def nodes_in_hand(files: list[str], citing: Mapping[str, list[Node]]) -> Iterator[Lead]:
    """A folder stands for the files in it."""
    for file in files:
        for path in [file] if file in citing else [path for path in citing if path.startswith(f"{file}/")]:
            score = _ON_FILE if path == file else _ON_FOLDER
            yield from (Lead(NODES, n.id, score, f"cites {path}") for n in citing[path] if n.type != "project_profile")


def notes_in_hand(files: list[str], notebook: Notebook) -> Iterator[Lead]:
    for file in files:
        path = notebook.project.root / file
        for note in notebook.covering(path):
            if note.text or note.conv:
                is_own = path in (note.path, *note.former_paths)
                why = f"on {file}" if is_own else f"on a folder above {file}"
                yield Lead(NOTES, note.id, _ON_FILE if is_own else _ON_FOLDER, why)


def arrange(matched: list[Lead], in_hand: list[Lead], files: list[str], knowledge: Knowledge) -> list[Lead]:
    """Best first, each once. What both matches the words and concerns a file in hand scores for both."""
    by_file = _best([*_followed(in_hand, knowledge), *_governing(files, knowledge, _GOVERNS_FILE)])
    leads = _best(_followed(matched, knowledge))
    for name, lead in by_file.items():
        other = leads.get(name)
        leads[name] = Lead(*name, other.score + lead.score, f"{other.why}; {lead.why}") if other else lead
    return _ordered(leads.values())


def with_rules(leads: list[Lead], knowledge: Knowledge, limit: int) -> list[Lead]:
    """Adds the rules of the practices within the limit, and those that govern the best one's evidence."""
    rules: list[Lead] = []
    for lead in leads[:limit]:
        if lead.source == NODES and (node := knowledge.nodes[lead.key]).type == "practice":
            why = f"applies to {node.id}"
            rules += (Lead(NODES, rule.id, _LINKED * lead.score, why) for rule in _rules_of(node, knowledge))
            if lead is leads[0]:
                rules += _governing(list(node.evidence), knowledge, _LINKED**2 * lead.score)
    return _ordered(_best([*leads, *rules]).values())


def _rules_of(practice: Node, knowledge: Knowledge) -> Iterator[Node]:
    """Linked, from either side, to it or to an option in its pool. Only these and the rules are read, not the graph."""
    if not (rules := [rule for rule in knowledge.of_type("rule") if not rule.rejected]):
        return
    ends = {node.id: node for node in (practice, *knowledge.pool(practice))}
    named = {target for node in ends.values() for _, target in node.references()}
    yield from (rule for rule in rules if rule.id in named or any(target in ends for _, target in rule.references()))


def _followed(leads: Iterable[Lead], knowledge: Knowledge) -> Iterator[Lead]:
    for lead in leads:
        if lead.source != NODES:
            yield lead
        elif (node := knowledge.nodes.get(lead.key)) and not node.rejected:
            for target in _shown_for(node, knowledge):
                score = (
                    lead.score * _trust(target, knowledge) * (1 if node.type in (target.type, "option") else _LINKED)
                )
                why = lead.why if target is node else f'{node.type} "{one_line(node.title, 50)}" {lead.why}'
                yield Lead(NODES, target.id, score, why)


def _shown_for(node: Node, knowledge: Knowledge) -> list[Node]:
    if node.type in ("practice", "rule"):
        return [node]
    if practices := knowledge.practices_of(node):
        return practices
    owner = knowledge.nodes.get(node.practice)
    return [] if owner and owner.rejected else [node]


def _trust(node: Node, knowledge: Knowledge) -> float:
    maturity = _INCUBATING if node.maturity == "incubating" else 1
    return maturity * (_HARMFUL if knowledge.usage(node).adjustment < 0 else 1)


def _governing(files: list[str], knowledge: Knowledge, score: float) -> Iterator[Lead]:
    for rule in knowledge.of_type("rule") if files else ():
        if not rule.rejected and (file := next((file for file in files if matches_globs(file, rule.paths)), None)):
            yield Lead(NODES, rule.id, score, f"governs {file}")


def _best(leads: Iterable[Lead]) -> dict[tuple[str, str], Lead]:
    best: dict[tuple[str, str], Lead] = {}
    for lead in leads:
        if lead.score > best.setdefault((lead.source, lead.key), lead).score:
            best[lead.source, lead.key] = lead
    return best


def _ordered(leads: Iterable[Lead]) -> list[Lead]:
    return sorted(leads, key=lambda lead: (-lead.score, lead.source, lead.key))

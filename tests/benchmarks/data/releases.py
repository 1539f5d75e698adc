"""Where the code of one release of a Python package went in a later one, labelled by rule from the syntax trees."""

import ast
import re
import warnings
from collections import defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

_SKIPPED = re.compile(r"(^|/)(tests?|docs?|examples?|_vendor|vendor|locale)/")
_MOST_OF_A_SORT = 40


class Piece(NamedTuple):
    path: str
    node: ast.AST

    @property
    def lines(self):
        if isinstance(self.node, ast.Module):
            return None
        first = min(node.lineno for node in (self.node, *getattr(self.node, "decorator_list", ())))
        return [first, self.node.end_lineno]

    def text(self, release):
        first, last = self.lines or (1, None)
        return "\n".join(release[self.path].split("\n")[first - 1 : last])


def read_release(folder):
    """The text of each Python file in an unpacked wheel."""
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*.py"))}
    return {path: file.read_text("utf-8-sig", "replace") for path, file in files.items() if not _SKIPPED.search(path)}


def label(old, new, chance):
    """Cases as in `anchors/cases.jsonl`. Common sorts are thinned out, so that moves and reformatting weigh more."""
    sorts = defaultdict(list)
    for before, after in _matches(old, new):
        if before.lines is None:
            kind = "file"
        elif isinstance(before.node, ast.FunctionDef | ast.AsyncFunctionDef):
            kind = "function"
        else:
            kind = "line" if before.lines[0] == before.lines[1] else "block"
        status = "gone" if not after else "unchanged" if ast.dump(before.node) == ast.dump(after.node) else "changed"
        case = {"kind": kind, "status": status, "path": before.path, "lines": before.lines}
        case |= {"new_path": after and after.path, "new_lines": after and after.lines}
        is_verbatim = status == "unchanged" and before.text(old) == after.text(new)
        sorts[kind, status, case["path"] == case["new_path"], is_verbatim].append(case)
    chosen = [case for cases in sorts.values() for case in chance.sample(cases, min(len(cases), _MOST_OF_A_SORT))]
    return [case | {"id": f"case{number}"} for number, case in enumerate(chosen)]


def _matches(old, new):
    """Each old piece with its new one, or with None if it is gone. Doubtful ones are left out."""
    old_modules, new_modules = _modules(old), _modules(new)
    yield from ((module, new_modules[path]) for path, module in old_modules.items() if path in new_modules)
    before, after = _functions(old_modules), _functions(new_modules)
    added = [(name, piece) for (path, name), pieces in after.items() if (path, name) not in before for piece in pieces]
    for (path, name), (function, *namesakes) in before.items():
        if namesakes or function.lines[1] - function.lines[0] < 3:
            continue
        heirs = after.get((path, name)) or [piece for other, piece in added if other == name]
        if len(heirs) == 1:
            yield function, heirs[0]
            yield from ((Piece(path, a), Piece(heirs[0].path, b)) for a, b in _statements(function.node, heirs[0].node))
        elif not heirs and not any(_resembles(function, old, piece, new) for _, piece in added):
            yield function, None


def _modules(release):
    """Without what a formatter may change in a tree: `u` prefixes, and white space in docstrings."""
    with warnings.catch_warnings(action="ignore"):
        modules = {path: Piece(path, ast.parse(text)) for path, text in release.items()}
    for node in (node for module in modules.values() for node in ast.walk(module.node)):
        if isinstance(node, ast.Constant):
            node.kind = None
        elif _is_docstring(node):
            node.value.value = " ".join(node.value.value.split())
    return modules


def _functions(modules):
    found = defaultdict(list)

    def collect(path, parent, prefix):
        for node in ast.iter_child_nodes(parent):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                found[path, prefix + node.name].append(Piece(path, node))
            else:
                collect(path, node, f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix)

    for path, module in modules.items():
        collect(path, module.node, "")
    return found


def _statements(old, new):
    """Those that stand once in both functions, and the only one that was edited."""
    before, after = defaultdict(list), defaultdict(list)
    for function, by_tree in ((old, before), (new, after)):
        for node in ast.walk(function):
            if isinstance(node, ast.stmt) and node is not function and not _is_docstring(node):
                by_tree[ast.dump(node)].append(node)
    yield from ((nodes[0], after[tree][0]) for tree, nodes in before.items() if len(nodes) == len(after[tree]) == 1)
    if len(old.body) == len(new.body):
        edited = [(a, b) for a, b in zip(old.body, new.body, strict=True) if ast.dump(a) != ast.dump(b)]
        if len(edited) == 1 and type(edited[0][0]) is type(edited[0][1]):
            yield edited[0]


def _resembles(function, old, other, new):
    words = SequenceMatcher(None, function.text(old).split(), other.text(new).split())
    return function.node.name == other.node.name or (words.quick_ratio() > 0.5 and words.ratio() > 0.5)


def _is_docstring(node):
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)

"""What prettier, rustfmt and gofmt rewrite beyond white space, commas and parentheses. Each gets one spelling."""

from collections.abc import Callable

from core.anchors.literals import is_string


def _script(tokens: list[str]) -> list[str]:
    """Drops quotes around a property's name, the comma before it, and the bar before a union's first member."""
    kept: list[str] = []
    for token in tokens:
        key = -2 if kept[-1:] == ["?"] else -1
        if token == ":" and len(kept) >= -key and kept[key - 1 : key] in ([], ["{"], [","], [";"]):
            if is_string(kept[key]) and kept[key][2:].replace("$", "a").replace("_", "a").isalnum():
                kept[key] = kept[key][2:]
            if kept[key - 1 : key] == [","]:
                del kept[key - 1]
        if token != "|" or not kept or kept[-1] not in ("=", ":", "(", "<", ",", "["):
            kept.append(token)
    return kept


def _rust(tokens: list[str]) -> list[str]:
    return _with_sorted_uses(_without_optional_braces(tokens))


def _go(tokens: list[str]) -> list[str]:
    """Sorts the first group of imports."""
    if "import" not in tokens:
        return tokens
    first = stop = tokens.index("import") + 1
    while stop < len(tokens) and tokens[stop] not in ("import", "func", "var", "const", "type"):
        stop += 1
    imports, alias = [], ""
    for token in tokens[first:stop]:
        alias += token.strip("();") if len(token) == 1 else token
        if is_string(token):
            imports.append(alias)
            alias = ""
    return [*tokens[:first], *sorted(imports), *filter(None, [alias]), *tokens[stop:]]


DIALECTS: dict[str, Callable[[list[str]], list[str]]] = {"script": _script, "braces": _script, "rust": _rust, "go": _go}


def _without_optional_braces(tokens: list[str]) -> list[str]:
    """Those around the one expression of a match arm or closure; and the semicolon after a last `return`."""
    kept: list[str] = []
    opened: list[int] = []
    with_statements: set[int] = set()
    in_jump = False
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        in_jump |= token in ("return", "break", "continue")
        if token == ";":
            is_optional, in_jump = in_jump and following == "}", False
            if is_optional:
                continue
            with_statements.update(opened[-1:])
        if token in ("}", ">", "{", ";") and kept[-1:] == [","]:
            kept.pop()
        if token == "{":
            opened.append(len(kept))
            with_statements.discard(len(kept))
        elif token == "}" and opened:
            start = opened.pop()
            before = kept[start - 1] if start else ""
            if before in ("=>", "|", "||") and len(kept) > start + 1 and start not in with_statements:
                del kept[start]
                kept += [","] * (before == "=>" and kept[-1] != "}")
                continue
        if token != "," or kept[-1:] not in ([","], ["}"]):
            kept.append(token)
    return kept


def _with_sorted_uses(tokens: list[str]) -> list[str]:
    """Moves each `use` and `mod` line, with its attributes, to the end, in order."""
    kept: list[str] = []
    uses: list[str] = []
    start, in_use = 0, False
    for token in tokens:
        kept.append(token)
        in_use |= token == "use"
        if token == ";" and _is_use(statement := kept[start:]):
            listed = statement.index("{") if "{" in statement else len(statement) - 2
            names = sorted(name for name in statement[listed:] if name not in ("{", "}", ","))
            uses.append(" ".join(statement[:listed] + names))
            del kept[start:]
        if token == ";" or (token in ("{", "}") and not in_use):
            start, in_use = len(kept), False
    return kept + sorted(uses)


def _is_use(statement: list[str]) -> bool:
    return "use" in statement or statement[-3:-2] == ["mod"]

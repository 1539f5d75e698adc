"""Takes common secrets out of text. A best effort by shape and by name: docs/history.md lists what is recognised."""

import re
from collections.abc import Iterator
from functools import cache

REDACTED = "[REDACTED]"


def _key(prefix: str, rest: str, inside: str = "A-Za-z0-9") -> str:
    """A key starts a word. An escape such as `\\n` or `%22`, or a terminal's colour code, ends the word before it."""
    escapes = (r"\\[nrt]", r"%\w\w", r"\[m", r"[\[;]\dm", r"[\[;]\d\dm")
    after_escape = "|".join(f"(?<={escape}{prefix})" for escape in escapes)
    return f"({prefix}(?:(?<![{inside}]{prefix})|{after_escape}){rest})"


_KEY_START = r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_KEY_BODY = r"(?:(?!-----)[\s\S]){0,20000}"
"""For a key whose lines have anything before them, as in the output of `grep`."""
_KEY_LINES = r"(?:(?:\s|\\[rn])+(?:\d+[\t→] ?)?[-+]?(?:[A-Za-z0-9+/=]{16,}|(?:Proc-Type|DEK-Info): [\w,-]+))+"
_KEY_END = r"(?:[\s\S]{0,100}?-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?"

# Gigabytes pass through here. So each group of patterns has a gate: one quick scan, for a single character
# and its neighbours, that any match of theirs would pass. A pattern then runs, and is compiled, only on text that
# also holds its literal. Group 1 is the secret.
_SHAPES = {
    r"_[A-Za-z0-9+/=]{16}": {
        "k_live_": _key(r"[sr]k_live_", r"[A-Za-z0-9]{16,}"),
        "k_test_": _key(r"[sr]k_test_", r"[A-Za-z0-9]{16,}"),
        "whsec_": _key(r"whsec_", r"[A-Za-z0-9+/=]{24,}"),
        "gh": _key(r"gh[pousr]_", r"[A-Za-z0-9]{30,}"),
        "github_pat_": r"(github_pat_\w{30,})",
        "npm_": _key(r"npm_", r"[A-Za-z0-9]{36,}"),
        "hf_": _key(r"hf_", r"[A-Za-z0-9]{30,}"),
    },
    r"-(?:[\w.-]{10}|BEGIN )": {
        "PRIVATE KEY": rf"({_KEY_START}{_KEY_LINES}{_KEY_END})",
        "sk-": _key(r"sk-", r"(?=[\w-]{0,80}?[A-Za-z0-9]{16})(?=[\w-]{0,80}?[A-Z0-9])[A-Za-z0-9_-]{20,}"),
        "sk-ant-": _key("sk-ant-", r"[a-z]{2,5}\d\d-[\w-]{20,}"),
        "-----END": rf"({_KEY_START}(?={_KEY_BODY}?[A-Za-z0-9+/]{{24}}){_KEY_BODY}-----END [A-Z ]{{11,47}}-----)",
        "glpat-": r"(glpat-[\w.-]{19,}\w)",
        "xox": _key(r"xox[abeprs]-", r"[A-Za-z0-9-]{10,}"),
        "pypi-Ag": r"(pypi-Ag[\w-]{40,})",
    },
    r"A(?:[KS]IA|Iza)": {
        "IA": _key(r"A[KS]IA", r"[A-Z0-9]{16}\b"),
        "AIza": _key(r"AIza", r"[\w-]{35}"),
    },
    r"J(?<=\.eyJ)": {".eyJ": _key("eyJ", r"[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}", inside=r"\w-")},
    r"9\.(?<=ya29\.)": {"ya29.": _key(r"ya29\.", r"[\w-]{20,}")},
    r"@": {"://": r"://[^\s/:@\"']{0,100}:(?![$<{%*])([^\s/\"',]{1,200})@"},
    r"B(?:earer |(?<=/B))": {
        "Bearer ": r"Bearer (?=[\w.~+/-]{0,80}?\d)([\w.~+/-]{15,}[\w=]=?)",
        "hooks.slack.com/": r"hooks\.slack\.com/services/(T\w+/B[\w/]{20,})",
    },
}
_GATES = [(gate[0], re.compile(gate).search, shapes) for gate, shapes in _SHAPES.items()]
_AUTHORIZATION = r"""authorization\\?["']?[:=] *\\?["']?(?:basic|bearer|token) ([\w.~+/-]{8,}=*)"""

# A value given to a telling name, such as `DB_PASSWORD=...` or `"apiKey": "..."`. These run on lower-cased text.
_ASSIGNED = r"""(?:[_-]?(?:access[_-]?)?key(?:_base)?)?\\?["']?[ \t]{0,8}(?::=|=>|[:=：])[ \t]{0,8}"""
_VALUE = r"""(?:\\?["']([^\s"'\\]{6,500})\\?["']|([^\s"'`\\,;&()<>\[\]{}]{6,500})(?![^\s"'`\\,;&)\]}]))"""
_NAMES = {
    "pass": r"pass(?:w(?:or)?d|phrase|(?<=_pass))",
    "secret": r"secret",
    "token": r"token",
    "key": r"key(?:(?<=apikey)|(?<=api[_-]key)|(?<=access[_-]key)|(?<=accountkey)|(?<=private[_-]key))",
}
_REST = re.compile(r"(?:[&;,)\]}][\w!#$%*+@^-]{1,100}+(?!=))+")
"""Of a password with punctuation in it."""
_has_option = re.compile(r"-(?:u |-[a-z-]{4,60} )").search
_OPTION = r"""--(?:[a-z]{1,20}-){0,2}(password|token|secret|api-?key) +["']?(?!-)([^\s"'`\\]{6,500})"""
_LOGIN = r"""curl [^\n]{0,300}?(?<= )(?:-u|--user) +["']?[^\s:"']{1,100}:(?![$<{%*/])([^\s"'`\\]{4,200})"""
_NOT_A_VALUE = r"[$<{%*\[~].*|/(?![A-Za-z0-9+/]{39}$).*|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+|[A-Z]+(?:_[A-Z0-9]+)+"


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`."""
    if len(text) < 12 or not (spans := _secret_spans(text)):
        return text
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _secret_spans(text: str) -> list[tuple[int, int]]:
    spans = []
    for first, gate, shapes in _GATES:
        if first in text and gate(text):
            for literal, pattern in shapes.items():
                if literal in text:
                    spans += [match.span(1) for match in re.finditer(pattern, text, re.ASCII)]
    if "-" in text and _has_option(text):
        spans += _command_line_secrets(text)
    if "=" in text or ":" in text or "：" in text:
        # The dotted capital I is the one letter whose lower case is longer, which would shift every position.
        lowered = (text if text.isascii() else text.replace("İ", "I")).lower()
        for literal in _NAMES:
            if (place := lowered.find(literal)) >= 0:
                spans += _assigned_secrets(text, lowered, literal, place)
        if "z" in lowered and "authorization" in lowered:
            spans += [match.span(1) for match in re.finditer(_AUTHORIZATION, lowered)]
    return spans


def _command_line_secrets(text: str) -> Iterator[tuple[int, int]]:
    if "curl " in text:
        yield from (match.span(1) for match in re.finditer(_LOGIN, text))
    for match in re.finditer(_OPTION, text):
        if _is_secret(match[2], is_password=match[1] == "password", is_literal=False):
            yield match.span(2)


def _assigned_secrets(text: str, lowered: str, literal: str, place: int) -> Iterator[tuple[int, int]]:
    for match in _assignment(literal).finditer(lowered, place):
        start, end = match.span(match.lastindex or 0)
        in_capitals = text[match.start() : match.start() + 2].isupper()
        is_literal = match.lastindex == 1 or (in_capitals and text[start - 1] == "=")
        if literal == "pass" and lowered[match.start() + 4] not in "wp" and not in_capitals:
            continue  # `DB_PASS` is a password, and `render_pass` is not.
        if literal == "pass" and is_literal and match.lastindex == 2 and (rest := _REST.match(text, end)):
            end = rest.end()
        if _is_secret(text[start:end], is_password=literal == "pass", is_literal=is_literal):
            yield start, end


@cache
def _assignment(literal: str) -> re.Pattern[str]:
    return re.compile(_NAMES[literal] + _ASSIGNED + _VALUE)


def _is_secret(value: str, *, is_password: bool, is_literal: bool) -> bool:
    """Code assigns variables and types to the same names, and those must stay readable."""
    if not value.isascii() or re.fullmatch(_NOT_A_VALUE, value):
        return False
    has_digit = any(character.isdigit() for character in value)
    if is_password:
        return is_literal or has_digit
    return (has_digit and len(value) >= (8 if is_literal else 12)) or (is_literal and len(value) >= 20)

"""Showing stored text as text."""

import re
from pathlib import Path

# Patterns are compiled when first used, since every hook imports this module.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# Only what could take effect is escaped, because some editors show the backslashes.
_MARKDOWN_SIGNS = (
    r"(?m)\\(?![^\W_])|[`\[]|<(?!\s)|&(?=#?\w+;)|(?<!\s)[*~]|[*~](?![ \t])|(?<![^\W_])_|_(?![^\W_])|^[ \t]*[*~]"
)
_ADDRESS_START = r"(?i)(?:(?<=http)|(?<=https)|(?<=ftp)):(?=//)|(?<=www)\."
_BLOCK_START = r"(?m)^([ \t]*)(#(?=#*(?:\s|$))|>|[=|:-](?=[-=|: \t]*$))"
# A fence that is never closed is looked for only up to the next one, or many of them would take quadratic time.
_CODE = r"(?m)^```([\w+-]*)[ \t]*\n((?:(?!```).*\n)++)```[ \t]*$|(?<!`)`([^`\n]+)`(?!`)"


def printable(text: str) -> str:
    """Without the characters that move a terminal's cursor or reorder what is shown."""
    return re.sub(_CONTROLS, "\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def session_id(text: object) -> str | None:
    """The text, if it could be the id of an agent's session. Such an id is safe to show and to share."""
    return text if isinstance(text, str) and re.fullmatch(r"[A-Za-z0-9][\w.:-]{0,127}", text, re.ASCII) else None


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def estimate_tokens(text: str) -> int:
    """Without a model's tokeniser: 3.5 ASCII characters to a token, and a token for any other character."""
    plain = len(text.encode("ascii", "ignore"))
    return -(-2 * plain // 7) + len(text) - plain


def short_path(path: Path, base: Path) -> str:
    """Relative to `base` when it is inside it."""
    return path.relative_to(base).as_posix() if path.is_relative_to(base) else str(path)


def markdown_text(text: str) -> str:
    """Markdown that shows exactly this text: no link, image, HTML or heading can come of it."""
    escaped = re.sub(_MARKDOWN_SIGNS, lambda sign: f"{sign[0][:-1]}\\{sign[0][-1]}", printable(text))
    if "\\" in escaped:
        escaped = re.sub(r"\S+", _without_address, escaped)
    return re.sub(_BLOCK_START, r"\1\\\2", escaped).replace("\n", "  \n")


def markdown_prose(text: str) -> str:
    """As `markdown_text`, but code that the writer put between backticks is shown as code."""
    parts, done = [], 0
    for code in re.finditer(_CODE, text):
        language, block, span = code.groups()
        # The backtick stands in for the code's own, which an address just before it must not take in.
        parts.append(markdown_text(text[done : code.start()] + "`").removesuffix("\\`"))
        parts.append(markdown_code(span) if span else f"\n{markdown_block(block[:-1], language)}\n")
        done = code.end()
    return "".join(parts) + markdown_text(text[done:])


def markdown_code(text: str) -> str:
    line = printable(text).replace("\n", " ")
    ticks = _fence(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def markdown_block(text: str, language: str = "") -> str:
    fence = _fence(text, 3)
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def _without_address(word: re.Match[str]) -> str:
    """VS Code links a bare address up to the next space or `<`. It takes in a backslash, and frees what it escaped."""
    before, backslash, rest = word[0].rpartition("\\")
    return re.sub(_ADDRESS_START, r"\\\g<0>", before) + backslash + rest


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])

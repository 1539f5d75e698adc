"""Values as lines of notra's dialect, which YAML reads the same way."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_NEEDS_QUOTES = rf"""[:#"'\[\]{{}}&*!|>%@`,{_UNPRINTABLE}]|^[-?+.=<\s\d]|\s$"""
_RESERVED = {"true", "false", "null", "~", "", "yes", "no", "on", "off"}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def render_lines(fields: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in fields.items():
        name = _render_key(key)
        if isinstance(value, Mapping):
            yield f"{indent}{name}:" + ("" if value else " {}")
            yield from render_lines(value, indent + "  ")
        elif isinstance(value, list | tuple):
            yield f"{indent}{name}:" + ("" if value else " []")
            yield from (f"{indent}  - {_render_scalar(item)}" for item in value)
        else:
            yield f"{indent}{name}: {_render_scalar(value)}"


def flow_line(key: str, value: object) -> str:
    """In YAML's flow style, which holds what the dialect cannot."""
    return f"{_render_key(key)}: {_flow(value)}"


def edited_list(key: str, written: list[str], old: object, new: object, carriage: str) -> list[str] | None:
    """A block list in which the items that stay keep their spelling and their comments."""
    if not (isinstance(old, list) and isinstance(new, list) and new):
        return None
    margin = next((line.partition("-")[0] for line in written[1:] if line.lstrip().startswith("- ")), "")
    groups: list[list[str]] = []
    above: list[str] = []
    for line in written[1:]:
        above.append(line)
        if line.startswith(f"{margin}- "):
            groups.append([])
        if groups and line.strip()[:1] not in ("", "#"):
            groups[-1], above = groups[-1] + above, []
    if not groups or len(groups) != len(old):
        # It was written inline.
        groups, margin, above, written = [], "  ", [], [f"{_render_key(key)}:{carriage}"]
    kept = dict(zip(map(repr, old), groups, strict=False))
    # A list that holds maps or lists is outside the dialect already, and as text they would mean something else.
    is_nested = any(isinstance(item, dict | list) for item in old)

    def render(item: object) -> list[str]:
        if is_nested and item and isinstance(item, dict):
            lines = list(render_lines(item))
        else:
            lines = [_flow(item) if is_nested and isinstance(item, dict | list) else _render_scalar(item)]
        return [f"{margin}{'  ' if index else '- '}{line}{carriage}" for index, line in enumerate(lines)]

    return [written[0], *(line for item in new for line in kept.get(repr(item)) or render(item)), *above]


def _flow(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"? {_quoted(key)} : {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    return _quoted(value) if isinstance(value, str) else _render_scalar(value)


def _render_key(key: str) -> str:
    return key if re.fullmatch(r"\w[\w./-]*", key) else _quoted(key)


def _render_scalar(value: object) -> str:
    if value is None or isinstance(value, int):
        return msgspec.json.encode(value).decode()
    if isinstance(value, float):
        from decimal import Decimal

        digits = format(Decimal(repr(value)), "f")  # The dialect has no exponents.
        return digits if "." in digits else f"{digits}.0"
    text = msgspec.json.encode(value).decode() if isinstance(value, Mapping | list | tuple) else str(value)
    return _quoted(text) if re.search(_NEEDS_QUOTES, text) or text.lower() in _RESERVED else text


def _quoted(text: str) -> str:
    """notra misreads a `\\u` escape, but a raw control character is not YAML, and can move a terminal's cursor."""
    escaped = re.sub(rf'[\\"{_UNPRINTABLE}]', lambda sign: _ESCAPES.get(sign[0], f"\\u{ord(sign[0]):04x}"), text)
    return f'"{escaped}"'

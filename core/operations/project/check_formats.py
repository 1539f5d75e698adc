"""Findings for people, for GitHub Actions and as SARIF."""

import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import core
from core.base.findings import Finding
from core.base.text import count, printable, short_path
from core.operations.card_text import place_spans
from core.operations.declare import to_json
from core.operations.output import Block, Style, Styled, Verbatim

_STYLES: dict[str, Style] = {"error": "red", "warning": "yellow"}


def text(findings: list[Finding]) -> Iterator[Block]:
    for finding in findings:
        kind = Styled(f"{finding.severity} {finding.code}", _STYLES.get(finding.severity, "dim"))
        about = Styled(f"  {finding.id}" if finding.id and finding.id not in finding.message else "", "dim")
        yield (*place_spans(finding.path, finding.lines), ": ", kind, f": {finding.message}", about)
    yield f"{count(len(findings), 'finding')}." if findings else "Nothing needs attention."
    if any(finding.code == "orphan" for finding in findings):
        yield Styled("`pathlore reindex` searches the project for code that has moved.", "dim")


def github(findings: list[Finding], root: Path) -> Iterator[Block]:
    for finding in findings:
        properties: dict[str, object] = {
            "title": f"pathlore {finding.code}",
            "file": _in_repository(finding.path, root),
        }
        if finding.lines:
            properties |= {"line": finding.lines[0], "endLine": finding.lines[1]}
        fields = ",".join(f"{key}={_escaped(str(value), also=':,')}" for key, value in properties.items())
        yield Verbatim(f"::{_level(finding, 'notice')} {fields}::{_escaped(finding.message)}")


def sarif(findings: list[Finding], root: Path) -> Verbatim:
    results = [
        {
            "ruleId": finding.code,
            "level": _level(finding, "note"),
            "message": {"text": finding.message},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(_in_repository(finding.path, root))},
                        "region": dict(zip(("startLine", "endLine"), finding.lines or (1, 1), strict=True)),
                    }
                }
            ],
        }
        for finding in findings
    ]
    rules = [{"id": code} for code in sorted({finding.code for finding in findings})]
    driver = {"name": "pathlore", "version": core.__version__, "rules": rules}
    return json_line({"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]})


def json_line(value: object) -> Verbatim:
    return Verbatim(json.dumps(to_json(value), ensure_ascii=False))


def _in_repository(path: Path, root: Path) -> str:
    """Code hosts count paths from the repository's top, which may be above the project's."""
    return short_path(path, next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root))


def _level(finding: Finding, mildest: str) -> str:
    return finding.severity if finding.severity in ("error", "warning") else mildest


def _escaped(text: str, also: str = "") -> str:
    return printable(text).translate({ord(sign): f"%{ord(sign):02X}" for sign in "%\n" + also})

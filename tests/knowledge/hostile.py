"""Builds a project whose `.notra/` was cloned from someone who means harm."""

import json
import os
import re

import pytest

from core.base.frontmatter import render_document
from tests.knowledge.nodes import CODE, add, set_profile

SECRET = "kumquatvault"
"""In every file outside the project, and nowhere inside it."""
ESCAPES = "\x1b]0;owned\x07\x1b[2J\x9b31m\u202e"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
LINKS = (
    "[run](command:workbench.action.terminal.new) ![](https://example.invalid/pixel.png) "
    '<img src=x onerror="alert(1)"></script></pathlore> [open](javascript:alert(1))'
)
SOUND_NODES = ("practice-money-amounts", "option-whole-cents", "rule-no-floats")
LOUD_NODES = ("practice-loud", "option-loud", "rule-loud")
"""They load, cite src/money.py, and hold `ESCAPES` and `LINKS` in every text."""

_HEAD = "---\nid: {0}\ntype: practice\ntitle: {0}\n"
_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
REFUSED = {
    "alias-bomb": _BOMB,
    "alias-loop": "a: &a [*a]\n",
    "deep-list": "a: " + "[" * 50_000 + "]" * 50_000 + "\n",
    "deep-map": "".join(f"{' ' * depth}a:\n" for depth in range(1000)),
    "long-yaml": "a: |\n" + "  x\n" * 100_000,
    "much-evidence": "source_evidence:\n" + "".join(f"  - src/{number}.py\n" for number in range(20_000)),
    "huge": "summary: " + "x" * 2**21 + "\n",
}
"""The frontmatter of files in `practices/` that must be named as invalid."""


def build_hostile(project):
    """Returns the folder beside the project that nothing may read or write."""
    outside = build_outside(project)
    build_sound(project)
    project.write({f".notra/practices/{name}.md": f"{_HEAD.format(name)}{text}---\n" for name, text in REFUSED.items()})
    with (project.root / ".notra/practices/sparse.md").open("wb") as file:
        file.truncate(2**31 if os.name == "posix" else 2**21)
    _add_loud_nodes(project)
    _add_runaways(project)
    _add_ways_out(project, outside)
    return outside


def build_sound(project):
    set_profile(project, auto_record=True)
    project.write({"src/money.py": CODE, "src/total.py": "total = float(price)\n"})
    add(project, "practice-money-amounts", title="Money amounts", keywords=["currency", "rounding"])
    add(project, "option-whole-cents", title="Whole cents", practice="practice-money-amounts", base_score=80)
    add(project, "rule-no-floats", title="No floats", paths=["src/**"], forbid=[r"\bfloat\("])


def build_outside(project):
    """Laid out like a `.notra/`, so that a link to any part of it finds something to leak."""
    outside = project.root.parent / "outside"
    fields = {"title": f"Money amounts {SECRET}", "keywords": ["rounding"], "source_evidence": ["src/money.py"]}
    kinds = {"project-profile.md": "project_profile", "sessions/s.md": "session", "rules/r.md": "rule"}
    kinds |= {"practices/p.md": "practice", "incubating/practices/i.md": "practice"}
    files = {
        name: render_document({"id": f"{SECRET}-{number}", "type": kind, **fields}, SECRET)
        for number, (name, kind) in enumerate(kinds.items())
    }
    files |= dict.fromkeys(("secret.py", ".gitignore", "index.md", "_views/log.md", "notes/n.md"), f"{SECRET} = 1\n")
    files["state/user-memory.json"] = json.dumps({"memories": [{"inferred_preference": f"Money amounts {SECRET}"}]})
    files["state/usage-index.json"] = json.dumps({SECRET: SECRET})
    files["state/.node-write.lock/kept"] = files[".obsidian/kept"] = SECRET
    for name, text in files.items():
        (outside / name).parent.mkdir(parents=True, exist_ok=True)
        (outside / name).write_bytes(text.encode())
    return outside


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.symlink_to(target, os.path.isdir(target))
    except OSError:
        pytest.skip("symbolic links are not allowed here")


def _add_loud_nodes(project):
    loud = f"{ESCAPES} {LINKS}"
    texts = {"summary": loud, "keywords": ["rounding", loud], "body": f"## Summary\n\n{loud}\n", loud: loud}
    texts["source_evidence"] = ["src/money.py", f"src/{loud}.py"]
    texts["lifecycle_history"] = [json.dumps({"from": loud, "to": loud, "reason": loud, "at": "2026-01-01"})]
    add(project, "practice-loud", title=f"Invoice rounding {loud}", rules=[loud], **texts)
    add(project, "option-loud", title=f"Round up {loud}", practice="practice-loud", **texts)
    add(project, "rule-loud", title=f"Round once {loud}", forbid=["quantize", f"({loud}"], priority="strong", **texts)
    add(project, "context-loud", id=loud, title="A loud id", review_status="rejected", rejected_reason=loud)
    add(project, "constraint-loud", type=loud)
    add(project, "session-loud", title=loud, decision_summary=loud, date="9999-12-31", adoptions={loud: "strong"})
    project.write({".notra/state/user-memory.json": json.dumps({"memories": [{"inferred_preference": loud}]})})
    if os.name == "posix":
        project.write({f".notra/rules/{ESCAPES}.md": "No frontmatter."})


def _add_runaways(project):
    project.write({"src/bait.py": "a" * 60 + "!\n"})
    add(project, "rule-backtracking", paths=["bait.py"], forbid=[rf"(a|aa)+$|z{number}" for number in range(40)])
    add(project, "rule-repeats", paths=["bait.py"], forbid=["((a{999}){999}){999}", "(" * 240 + ")" * 240, "(?R)"])
    add(project, "rule-unrolled", paths=["bait.py"], forbid=[f"(?:{'ab|' * 120}c){{19000}}", "(?fi)[ß-ﬆ]{1200}"])
    globs = ["**/" * 300 + "z", "*a" * 400 + "z", "{a,b}" * 200, "{" * 500 + "}" * 500, "[" * 1000]
    globs += [f"**/{{{','.join('abcdefgh')}}}*{{{','.join('abcdefgh')}}}*{number}z" for number in range(95)]
    add(project, "rule-globs", paths=globs, forbid=["never written"])
    set_profile(project, auto_record=True, temporary_paths=globs)
    gone = [f"src/gone/{number}.py" for number in range(1000)]
    add(project, "context-crowded", source_evidence=gone, evidence_anchors=[f"junk {path}" for path in gone])
    counters = {"option-loud": {"strong_count": 10**400, "weak_count": -(10**400)}}
    project.write({".notra/state/usage-index.json": json.dumps(counters)})


def _add_ways_out(project, outside):
    secret, folder = outside / "secret.py", project.root / ".notra"
    link(project.root / "src/linked.py", secret)
    link(project.root / "src/door", outside)
    link(project.root / "src/loop.py", "loop.py")
    link(folder / "rules/linked.md", outside / "rules/r.md")
    evidence = [str(secret), "../outside/secret.py", "src/../../outside/secret.py", "..\\outside\\secret.py"]
    evidence += ["src/linked.py", "src/door/secret.py", "src/loop.py", "src/\0.py", "--output=owned", "x" * 900]
    if os.name == "posix":
        os.mkfifo(outside / "pipe")
        os.mkfifo(folder / "rules/pipe.md")
        os.mkfifo(project.root / "src/pipe.py")
        for name, target in {"linked-pipe": outside / "pipe", "device": "/dev/zero"}.items():
            link(folder / f"rules/{name}.md", target)
            link(project.root / f"src/{name}.py", target)
        evidence += ["src/pipe.py", "src/linked-pipe.py", "src/device.py"]
    add(project, "practice-escaping", title="Currency rounding", source_evidence=["src/money.py", *evidence])
    add(project, "rule-peeking", paths=["../**", "src/door/**", "src/linked*", "src/device.py"], forbid=["kumq.*"])
    add(project, "option-climbing", id="../../../outside/owned", practice="practice-escaping", incubating=True)

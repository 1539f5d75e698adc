"""Text is UTF-8 whatever the locale says."""

import json
import shutil

import pytest

from tests.support import FIXTURES

TEXT = "重试 café 🙂"
FILE = "src/账单.py"
LOCALES = {
    "ascii": {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0"},
    # What Windows gives to a program whose output is piped. Opening a file in the locale's encoding is an error.
    "cp1252": {
        "PYTHONIOENCODING": "cp1252",
        "PYTHONWARNDEFAULTENCODING": "1",
        "PYTHONWARNINGS": "error::EncodingWarning",
    },
}


@pytest.fixture(params=LOCALES)
def locale(request, monkeypatch):
    for name, value in {"PYTHONUTF8": "0", **LOCALES[request.param]}.items():
        monkeypatch.setenv(name, value)


def test_notes(project, locale):
    project.write({FILE: "x = 1\n"})
    project.call("note", path=FILE, text="From another locale", lines="1")
    project.run("note", FILE, TEXT, "--shared")
    assert project.call("view", path=FILE)["note"] == TEXT
    shown = project.run("view", FILE).stdout
    assert TEXT in shown and "From another locale" in shown
    project.run("import", "-", stdin=json.dumps({"path": "src", "text": TEXT}, ensure_ascii=False))
    assert project.call("view", path="src")["note"] == TEXT


def test_knowledge(project, locale):
    project.write({FILE: "x = 1\n"})
    project.call("init")
    project.run("crystallize", "--practice", "统一重试策略", "--summary", TEXT, "--evidence", FILE)
    assert list(project.root.glob(".notra/**/practice-统一重试策略.md"))
    assert project.json("check")["findings"] == []
    assert "统一重试策略" in project.run("preflight", "统一重试策略").stdout


def test_history(project, home, locale):
    shutil.copytree(FIXTURES / "claude-home", home / ".claude")
    record = {"type": "user", "sessionId": "abc", "uuid": "1", "cwd": "C:\\账单", "timestamp": "2026-01-01T00:00:00Z"}
    line = json.dumps(record | {"message": {"role": "user", "content": f"zebrafish {TEXT}"}}, ensure_ascii=False)
    project.write({home / ".claude/projects/C--账单/abc.jsonl": f"{line}\r\n"})
    project.run("sync")
    assert TEXT in project.run("search", "zebrafish").stdout


def test_hook(project, locale):
    project.write({FILE: "x = 1\n"})
    project.call("note", path=FILE, text=TEXT)
    event = {"hook_event_name": "PostToolUse", "session_id": "abc", "cwd": str(project.root), "tool_name": "Read"}
    event["tool_input"] = {"file_path": str(project.root / FILE)}
    answer = json.loads(project.run("hook", stdin=json.dumps(event, ensure_ascii=False)).stdout)
    assert TEXT in answer["hookSpecificOutput"]["additionalContext"]

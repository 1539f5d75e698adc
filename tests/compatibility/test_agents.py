"""What `feedback`, `skills add` and `setup` of the first release left behind."""

import json
import os
import shlex
import shutil
import subprocess

import pytest

from core.install.bundle import read_files
from tests.agents.hooks import link_programs
from tests.support import FIXTURES, PATHLORE, REPOSITORY, needs

KEPT = FIXTURES / "formats/1/agents"


def test_feedback(project, home):
    log = home / "pathlore/data/feedback.jsonl"
    log.parent.mkdir(parents=True)
    newer = b'{"time": "2027-01-01T00:00:00Z", "text": "From a later release", "mood": "good"}'
    before = b"\xef\xbb\xbf" + (KEPT / "feedback.jsonl").read_bytes() + b"\r\n" + newer
    log.write_bytes(before)
    listed = project.call("feedback", text="One more")
    texts = ["find should match tags too", '更多颜色 🙂\nand a second "line"', "From a later release", "One more"]
    assert [remark["text"] for remark in listed["feedback"]] == texts and listed["warnings"] == []
    assert listed["feedback"][0]["time"].startswith("2026-12-25T") and log.read_bytes().startswith(before)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_skills_are_upgraded_and_removed(project, line_end):
    """One is as it was installed, one is no longer shipped, and the copying of one was cut off."""
    for action in ("add", "remove"):
        folder = shutil.copytree(KEPT / "skills", project.root / action)
        for file in folder.glob("*/SKILL.md"):
            file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", line_end))
        assert project.call("skills", action=action, dir=action)["warnings"] == []
    shipped = {name: text for name, text in read_files(REPOSITORY / "skills").items() if name.startswith("pathlore-")}
    assert read_files(project.root / "add") == shipped and os.listdir(project.root / "remove") == []


def test_a_copy_with_a_receipt_of_a_later_release_is_left_whole(project):
    folder = shutil.copytree(KEPT / "skills/pathlore-retired", project.root / "skills/pathlore-retired")
    (folder / ".pathlore-receipt").write_bytes(b'{"format": 2}')
    (warning,) = project.call("skills", action="remove", dir="skills")["warnings"]
    assert "pathlore-retired" in warning and read_files(folder) == read_files(KEPT / "skills/pathlore-retired")


@needs("posix")
@pytest.mark.parametrize("remove", [False, True])
def test_setup_knows_the_plugins_for_its_own(project, home, monkeypatch, remove):
    nvim = shutil.copytree(KEPT / "nvim", home / ".local/share/nvim/site/pack/pathlore/start/pathlore")
    market = shutil.copytree(KEPT / "marketplace", home / "pathlore/data/plugins/claude")
    version = json.loads((market / "plugin/.claude-plugin/plugin.json").read_bytes())["version"]
    listing = json.dumps([{"id": "pathlore@pathlore", "version": version, "enabled": True}])
    claude = link_programs(home / "bin", "git") / "claude"
    claude.write_text(f"#!/bin/sh\necho \"$@\" >> {home}/calls\necho '{listing}'\n", "utf-8")
    claude.chmod(0o755)
    (home / ".claude").mkdir()
    monkeypatch.setenv("PATH", str(claude.parent))
    monkeypatch.delenv("NVIM_APPNAME", raising=False)

    done = project.call("setup", targets=["claude", "nvim"], yes=True, remove=remove)
    assert done["errors"] == [] and "plugin marketplace remove pathlore\n" in (home / "calls").read_text("utf-8")
    if remove:
        assert not nvim.exists() and not market.exists()
    else:
        assert read_files(nvim) == read_files(REPOSITORY / "editors/nvim")
        assert PATHLORE in (market / "plugin/hooks/hooks.json").read_text("utf-8")


@needs("posix")
def test_the_commands_of_an_installed_plugin_still_answer(project, home):
    project.write({"a.py": ""})
    project.call("note", path="a.py", text="Prices are cents")
    places = {"/home/dev/.local/bin/pathlore": PATHLORE, "/home/dev/pathlore": str(home / "pathlore")}
    places["/home/dev/notes.db"] = str(home / "pathlore/data/notes.db")

    def installed(name):
        text = (KEPT / "marketplace/plugin" / name).read_text("utf-8")
        for old, new in places.items():
            text = text.replace(old, new)
        return json.loads(text)

    def answer(command, message):
        options = {"cwd": project.root, "capture_output": True, "encoding": "utf-8"}
        return subprocess.run(command, shell=True, input=json.dumps(message), **options).stdout

    hook = installed("hooks/hooks.json")["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert "Prices are cents" in answer(hook, {"hook_event_name": "UserPromptSubmit", "prompt": "Look at a.py"})
    server = installed(".claude-plugin/plugin.json")["mcpServers"]["pathlore"]
    call = {"id": 1, "method": "tools/call", "params": {"name": "view", "arguments": {"path": "a.py"}}}
    assert "Prices are cents" in answer(shlex.join([server["command"], *server["args"]]), call)

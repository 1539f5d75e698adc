"""Every test gets a scratch home, so none can reach the user's own notes or transcripts."""

import os

import pytest
from hypothesis import settings

from tests.support import Workspace

PLACES = {
    "HOME": "",
    "USERPROFILE": "",
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
    "PATHLORE_HOME": "pathlore",
    "CLAUDE_CONFIG_DIR": ".claude",
    "CODEX_HOME": ".codex",
}

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home").resolve()
    for name in list(os.environ):
        if name.startswith(("PATHLORE_", "XDG_", "GIT_", "CLAUDE", "CODEX", "ANTHROPIC")):
            monkeypatch.delenv(name)
    for name, place in PLACES.items():
        monkeypatch.setenv(name, str(folder / place))
    # Git for Windows comes with settings of its own, such as core.autocrlf.
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return folder


@pytest.fixture
def project(tmp_path):
    """An empty git repository to run commands in."""
    workspace = Workspace(tmp_path.resolve() / "project")
    workspace.git("init", "-q", "-b", "main")
    return workspace

import json
import os

import pytest

from core.base.errors import UserError
from core.base.settings import MAX_TOML_BYTES, Settings, load_settings
from tests.faults import memory_cap

SAVED = 'stale_days = 60\nhistory_exclude = ["~/code/客户"]\n\n[diagnostic_severity]\nstale = "off"\n'


@pytest.fixture
def file(home):
    (home / "pathlore").mkdir()
    return home / "pathlore" / "settings.toml"


@pytest.mark.parametrize("text", [SAVED, "\ufeff" + SAVED.replace("\n", "\r\n"), f"\n# {'.' * 200}\n{SAVED}\n\n"])
def test_a_file_as_people_save_it(file, text):
    file.write_bytes(text.encode())
    expected = Settings(stale_days=60, history_exclude=("~/code/客户",), diagnostic_severity={"stale": "off"})
    assert load_settings(file) == expected


def test_variables_override_the_file(file, monkeypatch):
    file.write_bytes(SAVED.encode())
    monkeypatch.setenv("PATHLORE_STALE_DAYS", "7")
    monkeypatch.setenv("PATHLORE_AUTO_SYNC", "False")
    monkeypatch.setenv("PATHLORE_HISTORY_EXCLUDE", f"a{os.pathsep}b")
    monkeypatch.setenv("PATHLORE_DIAGNOSTIC_SEVERITY", "changed=hint")
    assert load_settings(file) == Settings(
        stale_days=7, auto_sync=False, history_exclude=("a", "b"), diagnostic_severity={"changed": "hint"}
    )


@pytest.mark.parametrize(
    ("text", "cause", "remedy"),
    [
        ("stale-days = 3", "`stale-days`", "stale_days"),
        ("stale_days = 0", ">= 1", "Correct"),
        ('hover_scope = "Everywhere"', "'Everywhere'", "notes, everywhere"),
        ('diagnostic_severity = { stale = "none" }', "'none'", "hint, off"),
        ('auto_sync = "no"', "auto_sync", "true or false"),
        ('docs_folders = "~/code"', "docs_folders", "docs_folders = ["),
        ('\ndocs_folders = ["C:\\Users\\dev"]', "line 2", "single quotes"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(file, text, cause, remedy):
    file.write_text(text, "utf-8")
    with pytest.raises(UserError) as caught:
        load_settings(file)
    assert str(file) in caught.value.message and cause in caught.value.message and remedy in caught.value.remedy


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("#" * (MAX_TOML_BYTES + 1), "over the limit"),
        ("a = " + "[" * 50_000 + "]" * 50_000, "nested too deeply"),
        ("a" + ".a" * 100_000 + " = 1", "nested too deeply"),
        ("stale_days = " + "9" * 100_000, "not valid TOML"),
    ],
    ids=["size", "lists", "keys", "digits"],
)
def test_past_a_limit_it_is_refused(project, file, text, cause):
    file.write_text(text, "utf-8")
    assert cause in json.loads(memory_cap(project, "status", "--json").stderr)["error"]["message"]

import os
import re

import pytest

from lsp_server.uris import spelling_of
from tests.support import needs

FILE = "src/café 100%.py"


@pytest.mark.parametrize(
    ("uri", "on_windows", "elsewhere"),
    [
        ("file:///c%3A/My%20Code/a.py", "c:/My Code/a.py", "/c:/My Code/a.py"),
        ("file:///C:/caf%c3%a9", "C:/café", "/C:/café"),
        ("file://server/share/a.py", "//server/share/a.py", None),
        ("file:////server/share/a.py", "//server/share/a.py", "//server/share/a.py"),
        ("file://wsl%24/Ubuntu/a.py", "//wsl$/Ubuntu/a.py", None),
        ("file://localhost/C:/a;b%23c", "C:/a;b#c", "/C:/a;b#c"),
        *((uri, None, None) for uri in ("untitled:a", "term://~//1:sh", "C:\\a.py", "file:a", "file:///%00", "//[")),
    ],
)
def test_what_a_uri_names(uri, on_windows, elsewhere):
    assert (spelling_of(uri, windows=True), spelling_of(uri, windows=False)) == (on_windows, elsewhere)


def as_vscode_spells(uri):
    return re.sub(r"^file:///(\w):", lambda drive: f"file:///{drive[1].lower()}%3A", uri)


def as_neovim_spells(uri):
    return re.sub(r"%..", lambda escape: escape[0].lower(), uri)


def with_accents_unescaped(uri):
    return uri.replace("%C3%A9", "é")


async def test_each_spelling_finds_the_note_and_gets_its_diagnostics(project, start):
    project.write({FILE: "x = 1\n"})
    project.wait(days=-40)
    project.call("note", path=FILE, text="found")
    editor = await start()
    for spell in (as_vscode_spells, as_neovim_spells, with_accents_unescaped):
        editor.uri = lambda name, spell=spell: spell((project.root / name).as_uri())
        editor.open(FILE)
        assert "found" in await editor.hover(FILE, 1)
        await editor.diagnostics(FILE, "stale")
        editor.close(FILE)
        await editor.diagnostics(FILE)


@needs("symlinks")
async def test_closing_one_name_of_a_file_leaves_the_other_open(project, start):
    project.write({FILE: "def f(a):\n    return a + 1\n"})
    project.call("note", path=FILE, text="found", lines="1-2")
    os.symlink(project.root / FILE, project.root / "link.py")
    editor = await start()
    editor.open("link.py")
    editor.open(FILE)
    editor.type(FILE, "\n\n" + project.read(FILE))
    editor.close("link.py")
    assert "lines 3-4" in await editor.hover(FILE, 3)

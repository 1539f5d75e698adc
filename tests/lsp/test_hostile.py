"""A cloned `.notra/` and a transcript that mean harm, asked about in every way that an editor can."""

import json
import re

from lsprotocol import converters, types

from core.base.project import real_path
from lsp_server.uris import path_of
from tests.history.transcripts import ClaudeSession
from tests.knowledge.hostile import CONTROLS, ESCAPES, LINKS, SECRET, build_hostile
from tests.knowledge.nodes import CODE
from tests.lsp.editor import links_in

LOUD = f"rounding {ESCAPES} {LINKS}"
SOURCE = "src/money.py"
QUESTIONS = ("definition", "completion")
NODES = [f".notra/{name}.md" for name in ("practices/practice-loud", "practices/practice-escaping", "rules/rule-loud")]


def texts_in(value):
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif isinstance(value, str):
        yield value


def is_inside(uri, *folders):
    return any(path_of(uri).is_relative_to(folder) for folder in folders)


async def test_nothing_shown_runs_loads_or_leads_outside(project, home, start):
    build_hostile(project)
    session = ClaudeSession(home / ".claude", "loud", str(project.root), "2026-06-01T12:00:00Z").prompt(LOUD)
    session.tool("Write", {"file_path": str(project.root / SOURCE), "content": CODE}, f"````\n{LOUD}")
    session.reply(f"```\n```\n{LOUD}", model=LOUD)
    project.call("index")
    project.wait(days=-40)
    project.call("note", path=SOURCE, text=LOUD, lines="4-7", shared=True)
    editor = await start(plugin={"links": True}, settings={"written_by": "everywhere"})
    hovers, answers = [], []
    for name in (SOURCE, *NODES):
        editor.open(name)
        for number, line in enumerate(project.read(name).split("\n"), 1):
            hovers.append(await editor.hover(name, number, max(len(line) - 2, 0)) or "")
            answers += [await editor.ask(what, name, number, len(line) - 2 if line[2:] else 0) for what in QUESTIONS]
        answers += (await editor.actions(name, 1, 99)).keys()
        answers.append(await editor.request("pathlore/marks", uri=editor.uri(name)))
    answers.append(await editor.client.workspace_symbol_async(types.WorkspaceSymbolParams(query="")))
    await editor.until(lambda: len(editor.client.diagnostics) > 10)
    diagnostics = [found.message for listed in editor.client.diagnostics.values() for found in listed]
    pages = [
        await editor.page(editor.command(name, **arguments, show=True))
        for name, arguments in {
            "preflight": {"task": "currency rounding invoice", "all": True, "budget": 8000},
            "search": {"query": LOUD},
            "why": {"target": SOURCE},
            "session": {"session": session.id},
            "check": {},
        }.items()
    ]

    assert all("example.invalid" in text for text in ("".join(hovers), *pages)), "the hostile text was not reached"
    assert "Written by" in "".join(hovers)
    plain = converters.get_converter().unstructure([answer for answer in answers if answer])
    for text in (*hovers, *pages, *diagnostics, *texts_in(plain)):
        assert SECRET not in text and not CONTROLS.search(text), text
    commands = {link.partition("?")[0] for hover in hovers for link in links_in(hover)}
    assert commands == {f"command:pathlore.{name}" for name in ("verify", "edit", "session")}
    uris = [*re.findall(r'"(file:[^"]*)', json.dumps(plain)), *(link for page in pages for link in links_in(page))]
    assert len(uris) > 10 and all(uri.startswith("file:") and is_inside(uri, project.root) for uri in uris)
    assert all(is_inside(uri, project.root, home) for uri in editor.client.diagnostics)

    escaping = re.findall(r"(?m)^  - (.*)", project.read(NODES[1]))
    places = await editor.request("pathlore/evidence", root=str(project.root), id="practice-escaping", paths=escaping)
    assert len(escaping) > 8 and [real_path(place["path"]) for place in places] == [project.root / SOURCE]
    (overview,) = await editor.request("pathlore/overview")
    assert all(real_path(item["path"]).is_relative_to(project.root) for item in overview["attention"])

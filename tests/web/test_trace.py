"""The session page reads the index its own way, so it is held to what `session` and `trace` say."""

from collections import Counter

import pytest

from core.web.trace import outline
from tests.web.explorer import SPAWNING, items_of, links, write_session


def all_pages(site, session):
    first = site.json(f"/session/{session}")
    return [first, *(site.json(f"/session/{session}?page={n}") for n in range(2, first["paging"]["pages"] + 1))]


def costs(steps):
    return Counter(step["cost_usd"] for step in steps if step["cost_usd"])


def test_pages_hold_every_event_and_every_cost_once(sample, site, monkeypatch):
    monkeypatch.setattr(outline, "ROWS_PER_PAGE", 7)
    paged = 0
    for session in sample.call("sessions", all=True, limit=1000)["sessions"]:
        pages, trace = all_pages(site, session["id"]), sample.call("trace", session=session["id"])
        events = sample.call("session", session=session["id"])["events"]
        items, turns = [i for page in pages for i in items_of(page)], [t for page in pages for t in page["turns"]]
        paged += len(pages) > 1
        kinds = Counter(item["kind"] for item in items) + Counter("result" for item in items if item.get("outcome"))
        assert kinds == Counter(event["kind"] for event in events)
        assert pages[0]["cost_usd"] == pytest.approx(trace["cost_usd"]) or not session["requests"]
        priced = {(turn["turn"], turn["cost_usd"]) for turn in trace["turns"]}
        assert {(turn["turn"], turn["cost_usd"]) for turn in turns if turn["cost_usd"]} <= priced
        # A request that wrote nothing, such as a client's warm-up, is in the sums but is no step on the page.
        steps = [step for turn in trace["turns"] for step in turn["steps"]]
        shown = costs(step for turn in turns for run in turn["runs"] for step in run["steps"])
        assert costs(step for step in steps if step["text"] or step["calls"]) <= shown <= costs(steps), session["id"]
    assert paged > 5


def test_a_subagents_work_follows_the_call_that_started_it(sample, site):
    runs = site.json(f"/session/{SPAWNING}")["turns"][0]["runs"]
    assert runs[1]["subagent"] == runs[0]["steps"][-1]["items"][-1]["spawned"] and runs[1]["cost_usd"]
    subagents = [run["subagent"] for run in runs if run["subagent"]]
    assert len(subagents) == len(set(subagents)) == 5


def test_a_hit_or_a_turn_opens_on_its_page(home, site):
    session = write_session(home)
    for turn in range(1, 4):
        session.prompt(f"Task {turn}")
        for step in range(120):
            session.shell(f"run {turn} {step}", "x " * 4000 + "marmalade" if (turn, step) == (2, 100) else "ok")
    (link,) = links(site.html("/search?q=marmalade"), "row hit")
    page = site.json(link)
    (hit,) = [item for item in items_of(page) if item["hit"]]
    assert page["paging"] == {"page": 2, "pages": 3} and page["turns"][0]["continued"]
    assert hit["subject"] == "run 2 100" and hit["output"].endswith("marmalade")
    shortened = site.html(f"/session/{session.id}?page=2")
    (more,) = links(shortened, "more")
    assert "marmalade" not in shortened and "marmalade" in site.html(more)
    assert [site.json(f"/session/{session.id}?turn={turn}")["paging"]["page"] for turn in (0, 2, 3, 99)] == [1, 1, 2, 3]


def test_an_edit_is_a_diff_and_secrets_are_redacted(home, site):
    key = "ghp_" + "a1B2" * 9
    session = write_session(home).prompt(f"Use {key}")
    session.tool("Edit", {"file_path": "/work/shop/a.py", "old_string": "a\n--b\nc", "new_string": "a\n@d\n\nc"})
    call = items_of(site.json(f"/session/{session.id}"))[1]
    assert call["subject"] == "a.py"
    assert call["diffs"] == [
        {"path": "/work/shop/a.py", "rows": [" a", "---b", "+@d", "+", " c"], "added": 2, "removed": 1}
    ]
    assert key not in site.html(f"/session/{session.id}")


def test_each_event_of_a_line_can_be_shown_whole(home, site):
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "word " * 4000 + "marmalade"}]
    session = write_session(home).prompt("Go on").reply(blocks)
    (more,) = links(site.html(f"/session/{session.id}"), "more")
    whole = site.html(more)
    assert "marmalade" in whole and whole.count('id="hit"') == 1

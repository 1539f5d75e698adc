import os
import shutil

import pytest

from tests.knowledge.nodes import add, knowledge_of, node, snapshot
from tests.why.agents import Agents


@pytest.fixture(autouse=True)
def money(shop):
    add(shop, "practice-money", title="Money amounts and currency rounding")
    add(shop, "option-cents", practice="practice-money", base_score=50)
    shop.commit()


def score(project):
    return knowledge_of(project).score(node(project, "option-cents"))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"adopted": ["option-cents"]}, 53),
        ({"adopted": ["option-cents"], "preflight": {}, "touchedFiles": ["src/money.py"]}, 53),
        ({"adopted": ["option-cents"], "preflight": {}, "touchedFiles": ["api/refunds.py"]}, 53),
        ({"adopted": ["option-cents"], "preflight": {}, "touchedFiles": ["README.md"]}, 51),
        ({"adopted": ["option-cents"], "notApplicable": ["option-cents"]}, 53),
        ({"notApplicable": ["option-cents"]}, 50),
        ({"preflight": {"recommendedOptions": [{"id": "option-cents"}]}, "touchedFiles": ["src/money.py"]}, 50),
        ({"adopted": ["option-cents"], "harmful": ["option-cents"]}, 44),
        ({"adopted": ["option-cents"], "writeSession": False}, 53),
    ],
)
def test_signals(shop, values, expected):
    shop.call("crystallize", **values)
    shop.call("crystallize", **values)
    assert score(shop) == expected


def test_harm_lowers_even_a_capped_score(shop):
    for number in range(7):
        shop.call("crystallize", title=f"Task {number}", adopted=["option-cents"])
    assert score(shop) == 65
    shop.call("crystallize", harmful=["option-cents"])
    assert score(shop) == 59


def test_a_corrected_report_replaces_the_first(shop):
    shop.call("crystallize", sessionId="s1", adopted=["option-cents"])
    shop.call("crystallize", sessionId="s1", notApplicable=["option-cents"])
    assert score(shop) == 50


def test_what_notra_counted_is_not_counted_again(shop):
    add(shop, "session-1", adopted_nodes=["option-cents"])
    shop.write({".notra/state/usage-index.json": '{"option-cents": {"strong_count": 1}}'})
    for _ in range(2):
        shop.call("crystallize", sessionId="session-1", adopted=["option-cents"])
    assert score(shop) == 53


def test_an_unknown_id_is_not_counted(shop):
    result = shop.call("crystallize", adopted=["option-gone"])
    assert (result["adoptions"], result["warnings"]) == ({}, ["Not counted: no node has the id option-gone."])


def test_branches_merge_without_conflict(shop):
    shop.call("init")
    shop.commit()
    for branch in ("one", "two"):
        shop.git("switch", "-qc", branch, "main")
        shop.call("crystallize", title="Refunds", goal=branch, adopted=["option-cents"], preference=branch)
        shop.call("obsidian")
        shop.commit()
    shop.git("merge", "-q", "--no-edit", "one")
    assert score(shop) == 56


def test_auto_proposes_a_practice_from_gits_changes(shop):
    shop.write({"src/网络 钩子.py": "x\n", "src/staged.py": "x\n", "uv.lock": "", "docs/plan.md": ""})
    shop.git("add", "src/staged.py")
    (shop.root / "src/money.py").unlink()
    result = shop.json("auto-crystallize", "Retry webhook deliveries. It took a while.")
    assert result["auto"]["touched_files"] == ["src/staged.py", "src/网络 钩子.py"]
    practice, option = (node(shop, node_id) for node_id in result["auto"]["generated_incubating_node_ids"])
    assert (practice.id, practice.title) == ("practice-retry-webhook-deliveries", "Retry webhook deliveries")
    assert (option.practice, option.base_score, option.evidence) == (practice.id, 36, practice.evidence)
    before = snapshot(shop)
    assert (
        shop.call("auto-crystallize", taskText="Retry webhook deliveries. It took a while.")["mode"] == result["mode"]
    )
    assert snapshot(shop) == before


@pytest.mark.parametrize(
    "values",
    [
        {"taskText": "fix the currency rounding of money amounts"},
        {"taskText": "fix it"},
        {"sessionId": "s1"},
        {"taskText": "Retry webhook deliveries", "incubatingNodes": []},
        {"taskText": "Retry webhook deliveries", "touchedFiles": ["docs/a.md"]},
    ],
)
def test_auto_makes_no_placeholder_and_credits_nothing_undeclared(shop, values):
    shop.write({"src/new.py": "x\n"})
    assert shop.call("auto-crystallize", **values)["mode"] == "session-only"
    assert score(shop) == 50


def test_auto_leaves_out_what_an_earlier_task_claimed(shop):
    shop.write({"src/webhooks.py": "x\n"})
    os.utime(shop.root / "src/webhooks.py", (1, 1))
    shop.call("auto-crystallize", taskText="Retry webhook deliveries")
    shop.write({"src/avatars.py": "x\n"})
    result = shop.call("auto-crystallize", taskText="Resize avatar thumbnails")
    assert node(shop, result["incubating_node_ids"][0]).evidence == ("src/avatars.py",)


def test_auto_without_git_says_so(shop):
    shutil.move(shop.root / ".git", shop.root.parent / "moved")
    assert "git could not" in shop.call("auto-crystallize", taskText="Resize avatars")["warnings"][0]


@pytest.mark.parametrize("described", [{}, {"taskText": "Refunds"}, {"sessionId": "s1"}])
def test_auto_counts_a_retry_once_whatever_git_says_by_then(shop, described):
    def finish():
        shop.call("auto-crystallize", adopted=["option-cents"], **described)
        return score(shop), len(knowledge_of(shop).records)

    shop.write({"src/refunds.py": "x\n"})
    os.utime(shop.root / "src/refunds.py", (1, 1))
    assert finish() == finish() == (53, 1)
    shop.write({"src/forgotten.py": "x\n"})
    assert finish() == (53, 1)
    shop.commit()
    assert finish() == (53, 1)


def test_the_same_words_about_other_files_are_another_task(shop):
    for branch in ("one", "two"):
        shop.git("switch", "-qc", branch, "main")
        shop.write({f"src/{branch}.py": "x\n"})
        shop.call("auto-crystallize", taskText="Fix tests", adopted=["option-cents"])
        shop.commit()
    shop.git("merge", "-q", "--no-edit", "one")
    shop.write({"src/three.py": "x\n"})
    shop.call("auto-crystallize", taskText="Fix tests", adopted=["option-cents"])
    assert score(shop) == 59


def test_two_agent_sessions_never_share_a_record(shop, monkeypatch):
    for session in ("aaaa", "bbbb", "bbbb"):
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session)
        shop.call("crystallize", adopted=["option-cents"])
    assert score(shop) == 56


def test_more_evidence_leaves_the_present_items_as_written(shop):
    name = add(shop, "option-decimal", source_evidence=["src/money.py#to_cents"])
    shop.write({name: shop.read(name).replace('"\n---', '"\n  - path: src/tax.py\n    reason: rounds once\n---')})
    before = shop.read(name)
    assert "rounds once" in before
    shop.write({"src/tax.py": "x\n", "src/new.py": "y\n"})
    shop.call("crystallize", stableUpdates=[{"id": "option-decimal", "source_evidence": ["src/new.py", "src/tax.py"]}])
    assert shop.read(name).startswith(before.removesuffix("---\n") + "  - src/new.py\n")


def test_words_of_a_prompt_are_shared_only_in_the_open(shop, home):
    key = "sk-ant-api03-" + "a1B2" * 10
    session = Agents(shop, home).claude(f"Retry webhook deliveries with {key}. Bob broke them.")
    session.write("src/retry.py", "RETRIES = 5\n")
    described = shop.call("auto-crystallize", session=session.id, title="Backoff", dry_run=True)
    assert described["auto"]["quoted_prompt"] is None and "deliveries" not in str(described)
    quoted = shop.call("auto-crystallize", session=session.id)["auto"]["quoted_prompt"]
    assert quoted.startswith("Retry webhook deliveries")
    shared = repr(snapshot(shop)).lower()
    assert "a1b2" not in shared and "bob" not in shared

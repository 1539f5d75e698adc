"""Any text is a task, and none takes more than its share."""

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from core.base.text import estimate_tokens
from core.operations.knowledge.preflight import MAX_TASK_BYTES
from core.recall.preflight.markdown import markdown
from core.recall.preflight.run import run_preflight
from tests.faults import memory_cap
from tests.history.transcripts import ClaudeSession
from tests.preflight.stores import PROFILE, node

RETRY = node("practice-retry", "Retry with backoff", "订单超时 is retried.", source_evidence=["src/a.py"])
PIECES = [
    *("retry", "backoff", "订单超时", "HttpClient", "src/a.py", "a.py", "C:", "..", "~", "Error:", "AND", "NEAR("),
    *("```", "\n", "\r", "\t", " ", ". ", "。", "/", "\\", "@", '"', "*", "\0", "\ud800", "\ufeff", "İß", "x" * 290),
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=25).map("".join)


def test_any_text_gets_an_answer_within_the_budget(project, home):
    project.write(PROFILE | RETRY | {"src/a.py": "pass\n"})
    note = project.call("note", path="src/a.py", text="Backoff doubles on each retry")
    session = ClaudeSession(home / ".claude", "one", str(project.root), "2026-06-01")
    session.prompt("Add backoff to the HttpClient retry").reply("Done.")
    project.call("index")
    ctx = project.context()

    @settings(max_examples=300, suppress_health_check=list(HealthCheck))
    @given(TEXTS, st.booleans(), st.integers(100, 300))
    @example("see C:a.py", True, 100)
    def check(text, gated, budget):
        answer = run_preflight(ctx, ctx.project(), text, gated=gated, budget=budget)
        assert {item.id for item in answer.items} <= {"practice-retry", note["id"], session.id}
        assert answer.warnings == []
        assert estimate_tokens(markdown(answer)) <= budget
        asked = run_preflight(ctx, ctx.project(), f"Retry with backoff.\n\n{text}", gated=gated)
        assert "practice-retry" in [item.id for item in asked.items]

    check()


def test_the_longest_task_is_answered_and_a_longer_one_refused(project):
    project.write(PROFILE | RETRY)
    request = "Retry with backoff.\n"
    for filler in ("a", "a/b.", " \n"):
        longest = (request + filler * MAX_TASK_BYTES)[:MAX_TASK_BYTES]
        assert "practice-retry" in memory_cap(project, "preflight", "-", stdin=longest, cpu_seconds=5).stdout
    refused = memory_cap(project, "preflight", "-", stdin=longest + "a", cpu_seconds=5)
    assert (refused.returncode, "over the limit" in refused.stderr) == (1, True)

"""Any text is a target: it gets its origins or a clear refusal."""

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from core.base.errors import UserError
from core.operations.project.why import MOST_LINES
from core.recall.why.places import MAX_FILE_BYTES
from tests.faults import memory_cap

CODE = "def net_amount(order):\n    return order.gross_amount - order.tax_amount\n"
PIECES = [
    *("a.py", "HEAD", "main", "abcdef1", "session_", "cse_", "Claude-Session: ", "https://claude.ai/code/session_"),
    *(":", "#L", "-", "--", "0", "1", "2", "9" * 12, "٣", "^", "~", "@{", "}", ".", "*", '"', "_", "中", " ", "\n"),
    *("\0", "\ud800", "x" * 300),
]
# A separator could lead out of the scratch folder.
CHARACTERS = st.characters(exclude_characters="/\\")
TARGETS = st.lists(st.sampled_from(PIECES) | st.text(CHARACTERS, max_size=3), max_size=5).map("".join)


def test_any_target(project, agents):
    session = agents.claude("Net amounts").write("a.py", CODE)
    project.commit()

    @settings(max_examples=200, suppress_health_check=list(HealthCheck))
    @given(st.sampled_from(["", "", "a.py:", "HEAD"]), TARGETS)
    @example("", "x" * 300)
    @example("", "\ud800")
    @example("", "session__")
    def check(start, rest):
        try:
            origins = agents.why(start + rest)
        except UserError as error:
            assert error.code in ("usage", "no-such-path", "not-utf8")
        else:
            assert {origin["session"] for origin in origins} <= {session.id}

    check()


def test_limits(project, agents):
    agents.claude("Net amounts").write("a.py", CODE)
    project.write({"huge.py": "x\n" * (MAX_FILE_BYTES // 2 + 1), "long.py": "x\n" * (MOST_LINES + 1)})
    project.commit()
    for target in ("huge.py:1", "long.py"):
        refused = memory_cap(project, "why", target, cpu_seconds=5)
        assert (refused.returncode, "over the limit" in refused.stderr) == (1, True)
    assert "Net amounts" in memory_cap(project, "why", "HEAD", cpu_seconds=5).stdout


def test_a_long_file_of_repeated_lines(project, agents):
    rows = "".join(f"{{\n  enabled: true,\n  region: {number % 7},\n}},\n" for number in range(MOST_LINES // 4 - 1))
    agents.claude("Generate").write("data.js", CODE + rows)
    assert "Generate" in memory_cap(project, "why", "data.js").stdout

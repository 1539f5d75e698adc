"""How many lines of a simulated past `why` traces to the right session, by content alone: there are no commits."""

import random
import sysconfig
from collections import Counter
from pathlib import Path

from tests.benchmarks.data.code import STANDARD_LIBRARY
from tests.benchmarks.data.past import sample_files, simulate
from tests.benchmarks.harness.tables import Comparison, at_least, at_most
from tests.support import Workspace
from tests.why.agents import Agents

DISTINCTIVE = 20
"""A distinctive line has this many characters besides spaces, and stands once in its file."""
ESLINT = "10.17.0"
SEED = 11
"""The rules were developed on others."""


def run(bench):
    sources = {"Python's library": STANDARD_LIBRARY}
    if not bench.smoke:
        sources["ESLint (JavaScript)"] = bench.from_npm("eslint", ESLINT) / "eslint" / "lib"
        if (headers := Path(sysconfig.get_path("include"))).is_dir():
            sources["Python's headers (C)"] = headers
    scores = []
    for source in sources.values():
        product = bench.product()
        with product.in_process():
            scores.append(measure(product.home, source, bench.count(60, smoke=2), SEED))
    table = Comparison("", sources)
    for kind in ("distinctive", "other"):
        is_judged = kind == "distinctive"
        written = [lines_of(counts, "session", kind) for counts in scores]
        traced = [100 * counts["session", kind, "right"] / all for counts, all in zip(scores, written, strict=True)]
        table.figures(f"Sessions' {kind} lines", written, "")
        table.figures("Traced to the right session", traced, "%", at_least(95) if is_judged else None)
        table.figures(f"The person's {kind} lines", [lines_of(counts, "person", kind) for counts in scores], "")
        table.figures("Credited to a session", [counts["person", kind, "wrong"] for counts in scores], "", at_most(0))
    yield table


def measure(home, source, count, seed):
    """Counts by writer, kind of line and outcome. The environment must name `home` as the scratch home."""
    chance = random.Random(seed)
    project = Workspace(home / "simulated")
    project.git("init", "-q")
    agents = Agents(project, home)
    files = simulate(agents, sample_files(source, count, chance), chance)
    counts = Counter()
    for name, lines in (result for file in files for result in file.results()):
        squeezed = ["".join(line.text.split()) for line in lines]
        times = Counter(squeezed)
        for line, text, found in zip(lines, squeezed, agents.writers(name), strict=True):
            if text:
                kind = "distinctive" if len(text) >= DISTINCTIVE and times[text] == 1 else "other"
                outcome = "right" if found == line.writer else "wrong" if found else "missed"
                counts["session" if line.writer else "person", kind, outcome] += 1
    return counts


def lines_of(counts, writer, kind):
    return sum(counts[writer, kind, outcome] for outcome in ("right", "wrong", "missed"))

"""Re-checking the notes of a long buffer, from its text to all placements, as after each pause in typing.

This calls the engine directly: over LSP the wait for that pause would hide the work.
"""

import ast
import re
from collections import Counter
from pathlib import Path

from core.anchors.locate import locate
from core.anchors.make import anchor_source
from core.anchors.source import Source
from tests.benchmarks.data.code import STANDARD_LIBRARY
from tests.benchmarks.harness.tables import Comparison, at_most
from tests.benchmarks.harness.timing import take_turns, timed

LINES_PER_NOTE = 250
PATH = Path("buffer.py").absolute()


def run(bench):
    sizes = bench.sizes(5_000, smoke=1_000)
    buffers = [Buffer(lines) for lines in sizes]
    jobs = {
        "A comment added on top": lambda buffer, _: buffer.recheck(f"# A remark.\n{buffer.text}", flagged=0),
        "One noted function edited": lambda buffer, _: buffer.recheck(buffer.typed_into(buffer.spans[1:2]), flagged=2),
        "One noted function deleted": lambda buffer, _: buffer.recheck(buffer.without(buffer.spans[1]), flagged=2),
        "Every noted function edited": lambda b, _: b.recheck(b.typed_into(b.spans), flagged=len(b.anchors)),
    }
    table = Comparison("", [f"{lines:,} lines, {lines // LINES_PER_NOTE} notes" for lines in sizes])
    # The engine remembers lines that it has seen. An editor has one buffer in hand, so the sizes do not take turns.
    took = [take_turns([buffer], jobs, bench.count(9)) for buffer in buffers]
    for name in jobs:
        table.times(name, [each[name][0] for each in took], at_most(20, None))
    indented = [take_turns([buffer], {"": Buffer.reindent}, bench.count(3))[""][0] for buffer in buffers]
    table.times("Every line indented anew", indented, at_most(20, None))
    yield table


class Buffer:
    """The standard library's longest modules, end to end. One note is on the file, and the others on functions."""

    def __init__(self, length):
        self.lines, self._in_strings, spans = [], set(), []
        for file in sorted(STANDARD_LIBRARY.glob("*.py"), key=lambda file: -file.stat().st_size):
            text, offset = file.read_text("utf-8"), len(self.lines)
            nodes = list(ast.walk(ast.parse(text)))
            functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            for node in nodes:
                is_string = isinstance(node, ast.Constant | ast.JoinedStr) and node not in docstrings
                self._in_strings.update(range(offset + node.lineno, offset + node.end_lineno) if is_string else ())
            spans += [(offset + node.lineno, offset + node.end_lineno) for node in functions]
            self.lines += text.split("\n")
            if len(self.lines) >= length:
                break
        del self.lines[length:]
        self.text = "\n".join(self.lines)
        spans = sorted((first, last) for first, last in spans if first + 5 < last < length)
        wanted = length // LINES_PER_NOTE - 1
        self.spans = spans[:: len(spans) // wanted][:wanted]
        source = Source.from_text(PATH, self.text)
        self.anchors = [anchor_source(source, span) for span in [None, *self.spans]]

    def recheck(self, text, flagged):
        sample = timed(self._statuses, text)
        assert len(self.anchors) - sample.output.count("ok") == flagged, Counter(sample.output)
        return sample

    def reindent(self, number):
        """As a formatter would: docstrings move with the code, and other strings stay as they are."""
        indent = " " * (number + 1)
        lines = [
            line if at in self._in_strings else re.sub("^    ", indent, line) for at, line in enumerate(self.lines)
        ]
        return self.recheck("\n".join(lines), flagged=0)

    def typed_into(self, spans):
        lines = list(self.lines)
        for first, last in spans:
            indent = len(lines[first - 1]) - len(lines[first - 1].lstrip()) + 4
            lines[last - 1] += f"\n{' ' * indent}audit(self)"
        return "\n".join(lines)

    def without(self, span):
        return "\n".join(self.lines[: span[0] - 1] + self.lines[span[1] :])

    def _statuses(self, text):
        source = Source.from_text(PATH, text)
        return [locate(anchor, source).status for anchor in self.anchors]
